package shell

import (
	"cmp"
	"errors"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// tree is a job object. Windows ends its processes when the handle closes, so also when the console does.
type tree struct{ job windows.Handle }

// startTree starts the shell suspended, so that it is in the job before it can start anything.
func startTree(cmd *exec.Cmd) (tree, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return tree{}, err
	}
	t := tree{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		quoteForBatch(cmd)
		cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
		cmd.SysProcAttr.CreationFlags = windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW
		err = cmd.Start()
	}
	if err == nil {
		if err = t.admit(cmd.Process.Pid); err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	if err != nil {
		t.release()
		return tree{}, err
	}
	return t, nil
}

func (t tree) admit(pid int) error {
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	process, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	// os/exec does not keep the thread handle that ResumeThread needs.
	resume := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess")
	if status, _, _ := resume.Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// Main has nothing to do here: a job ends with the process that holds it.
func Main() {}

func (*process) startWatched(Watcher, *Leftovers) error { return errors.ErrUnsupported }

func (*process) startConfined(Command, Watcher) error { return errors.ErrUnsupported }

func gainsPrivileges(string) bool { return false }

func (tree) leave() {}

func (tree) pause() Paused { return Paused{Resume: func() {}} }

func (p *process) pause([]string) Paused { return p.tree.pause() }

func (tree) spare() {}

func (t tree) kill() { _ = windows.TerminateJobObject(t.job, uint32(killedCode)) }

func (t tree) hangUp() { t.kill() }

func (t tree) terminate() { t.kill() }

func (t tree) alive() bool {
	// JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
	var accounting struct {
		times                                 [4]int64
		pageFaults, total, active, terminated uint32
	}
	err := windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return err == nil && accounting.active > 0
}

func (t tree) release() { _ = windows.CloseHandle(t.job) }
