package watch

import "golang.org/x/sys/unix"

type registers unix.PtraceRegs

func (r *registers) load(thread Process) error {
	return unix.PtraceGetRegs(int(thread), (*unix.PtraceRegs)(r))
}

// place is the same in a call as just before its restart.
func (r *registers) place() uint64 {
	if r.isInCall() {
		return r.Rip - 2
	}
	return r.Rip
}

func (r *registers) isInCall() bool { return int64(r.Orig_rax) >= 0 }

func (t *tracee) isInterrupted() bool {
	return t.registers.isInCall() && -t.registers.Rax == restartIfAsked
}

func (t *tracee) call() *notification {
	r := &t.registers
	return &notification{
		pid: uint32(t.Process), number: uint32(r.Orig_rax), arguments: [6]uint64{r.Rdi, r.Rsi, r.Rdx, r.R10, r.R8, r.R9},
	}
}

// restartAfter delivers the signal, and has the call made again when its handler returns.
func (t *tracee) restartAfter(signal unix.Signal) {
	t.registers.Rax = 1<<64 - restartAlways
	_ = unix.PtraceSetRegs(int(t.Process), (*unix.PtraceRegs)(&t.registers))
	_ = ptrace(unix.PTRACE_CONT, t.Process, uintptr(signal))
}

// finishRestart has nothing left to do here.
func (*tracee) finishRestart(unix.Signal) bool { return false }
