//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"math"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/shell/sidecar"
	"archimedes/internal/sys/shell/watch"
)

// spawnerName is the argv[0] with which the program starts itself as the spawner, which starts the confined commands.
// The agent cannot: a process with threads enters no user namespace, and Go runs no code between fork and exec.
const spawnerName = "archimedes-sandbox"

// order asks for one command. It is sent on a socket of its own, with the command's stdout, stderr and any stdin.
type order struct {
	Policy   *Policy
	Mounts   bool
	Landlock int
	// These need not be UTF-8.
	Program, Dir []byte
	Args, Env    [][]byte
}

// report answers an order, and carries the listener if there is one. Unless it has a problem, the spawner then waits
// for the agent's word.
type report struct {
	// PID is 0 in a first report that there will be no listener, and so nothing to hold the command back.
	PID     int
	Problem string
}

// Main is for the start of a program's main. In the spawner it does not return, and end kills a tree that the agent did
// not live to hear of. Otherwise it lets the program start itself as one: without that, as in most tests, the level
// is None.
func Main(end func(session int)) {
	agent, isSpawner := sidecar.Inherited(spawnerName)
	if !isSpawner {
		enabled.Store(true)
		return
	}
	// For a moment a command has the same rights as the thread that forked it, whose memory is that of all the spawner.
	if unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) != nil {
		os.Exit(1)
	}
	// What the agent has inherited, such as a socket, is not for commands.
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	var serving sync.WaitGroup
	for {
		fds, err := agent.Receive(new(struct{}))
		if err != nil {
			break
		}
		for _, fd := range fds {
			serving.Go(func() { serve(fd, end) })
		}
	}
	serving.Wait()
	os.Exit(0)
}

func serve(socket int, end func(session int)) {
	agent, err := sidecar.Open(socket)
	if err != nil {
		return
	}
	defer agent.Close()
	var given order
	streams, err := agent.Receive(&given)
	if err != nil {
		return
	}
	var pid int
	var listener []int
	watch.OnThrowawayThread(func() { pid, listener, err = launch(agent, given, streams) })
	sidecar.CloseAll(streams)
	defer sidecar.CloseAll(listener)
	if err != nil {
		_ = agent.Send(report{Problem: err.Error()})
	} else if tell(agent, report{PID: pid}, listener...) != nil {
		end(pid)
	}
}

// launch confines this thread, and forks the command from it.
func launch(agent *sidecar.Conn, given order, streams []int) (pid int, listener []int, err error) {
	if err := confine(given); err != nil {
		return 0, nil, fmt.Errorf("set the sandbox up: %w", err)
	}
	// There is none under another listener, as when the program runs itself.
	if fd, err := watch.Install(true); err == nil {
		listener = []int{fd}
	} else if err := tell(agent, report{}); err != nil {
		return 0, nil, err
	}
	files := []uintptr{uintptr(unix.Stdin), uintptr(streams[0]), uintptr(streams[1])} // our stdin is /dev/null
	if len(streams) > 2 {
		files[0] = uintptr(streams[2])
	}
	// It is born as the agent's child, and so does not need the spawner again.
	pid, err = syscall.ForkExec(string(given.Program), texts(given.Args), &syscall.ProcAttr{
		Dir: string(given.Dir), Env: texts(given.Env), Files: files,
		Sys: &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_PARENT},
	})
	if err != nil {
		err = fmt.Errorf("%s: %w", given.Program, err)
	}
	return pid, listener, err
}

// tell returns once the agent has acted on a report.
func tell(agent *sidecar.Conn, news report, fds ...int) error {
	if err := agent.Send(news, fds...); err != nil {
		return err
	}
	_, err := agent.Receive(new(struct{}))
	return err
}

func texts(all [][]byte) (texts []string) {
	for _, text := range all {
		texts = append(texts, string(text))
	}
	return texts
}
