package watch

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

const (
	// svc is the instruction that makes a call.
	svc = 0xd4000001
	// Where struct rt_sigframe has the registers that the handler returns to.
	savedX0, savedPC = 312, 568
	ntPrstatus       = 1
)

// registers are already set back to the start of an interrupted call. The kernel decides after the stop that it fails
// instead, which no register can prevent. So they are put back in the handler's frame.
type registers struct {
	unix.PtraceRegsArm64
	// awaitFrame says that the thread is to stop again at the start of the handler.
	awaitFrame bool
}

func (r *registers) load(thread Process) error {
	return unix.PtraceGetRegSetArm64(int(thread), ntPrstatus, &r.PtraceRegsArm64)
}

func (r *registers) place() uint64 { return r.Pc }

// isInterrupted is also true of a call that is just about to be made, for which a restart changes nothing.
func (t *tracee) isInterrupted() bool {
	var next [4]byte
	_, err := unix.PtracePeekText(int(t.Process), uintptr(t.registers.Pc), next[:])
	return err == nil && binary.LittleEndian.Uint32(next[:]) == svc
}

func (t *tracee) call() *notification {
	r := &t.registers
	return &notification{pid: uint32(t.Process), number: uint32(r.Regs[8]), arguments: [6]uint64(r.Regs[:])}
}

// restartAfter delivers the signal, and has the call made again when its handler returns.
func (t *tracee) restartAfter(signal unix.Signal) {
	request := unix.PTRACE_CONT
	if t.status().catches(signal) {
		request, t.registers.awaitFrame = unix.PTRACE_SINGLESTEP, true
	}
	_ = ptrace(request, t.Process, uintptr(signal))
}

// finishRestart reports whether the thread has stopped at the start of the handler, and if so lets it go on.
func (t *tracee) finishRestart(signal unix.Signal) bool {
	entered := t.registers.awaitFrame && signal == unix.SIGTRAP
	t.registers.awaitFrame = false
	if !entered {
		return false
	}
	// It is somewhere else if another thread has just taken the handler away.
	var now registers
	if now.load(t.Process) == nil && now.Sp != t.registers.Sp {
		for offset, value := range map[uint64]uint64{savedX0: t.registers.Regs[0], savedPC: t.registers.Pc} {
			_, _ = unix.PtracePokeData(int(t.Process), uintptr(now.Sp+offset), binary.LittleEndian.AppendUint64(nil, value))
		}
	}
	_ = ptrace(unix.PTRACE_CONT, t.Process, 0)
	return true
}
