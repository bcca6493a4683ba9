//go:build amd64 || arm64

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/shell/sidecar"
	"archimedes/internal/sys/shell/watch"
)

// spawnerName is the argv[0] with which the program starts itself as the spawner, which starts the confined commands.
// The agent cannot: a process with threads enters no user namespace, and Go runs no code between fork and exec.
const spawnerName = "archimedes-sandbox"

// The methods.
const (
	// spawn takes an order, and gives a child.
	spawn = "spawn"
	// adopt takes a child's PID, once the agent has seen to it that the tree ends when it does.
	adopt = "adopt"
)

// errNoListener is the answer under another listener, as when the program runs itself.
var errNoListener = &calls.Error{Code: "no_listener", Message: "the command cannot be watched"}

// order asks for one command.
type order struct {
	Policy   *Policy
	Mounts   bool
	Landlock int
	// Redacts says that the listener is to hear of the files that it reads.
	Redacts bool
	// Unwatched says that it may run without a listener, and so with nothing to hold it back.
	Unwatched bool
	// Streams are its stdout, stderr and any stdin.
	Streams sidecar.Attachment
	// These need not be UTF-8.
	Program, Dir []byte
	Args, Env    [][]byte
}

// child is a command that has been started.
type child struct {
	PID int
	// Held are its listener and its mount namespace, if it has them.
	Held sidecar.Attachment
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
	serve(agent, end)
	os.Exit(0)
}

func serve(agent *sidecar.Conn, end func(session int)) {
	var unadopted sync.Map
	table := calls.Table{}
	calls.Handle(table, spawn, func(_ context.Context, given order) (born child, err error) {
		streams := agent.Take(given.Streams)
		defer sidecar.CloseAll(streams)
		if len(streams) < 2 {
			return born, errors.New("the sandbox has too many files open")
		}
		watch.OnThrowawayThread(func() { born, err = launch(agent, given, streams) })
		if err == nil {
			unadopted.Store(born.PID, born)
		}
		return born, err
	})
	calls.OnNotify(table, adopt, func(pid int) { unadopted.Delete(pid) })
	_ = table.Serve(context.Background(), agent) // however the line ends, the agent is gone
	for key := range unadopted.Range {
		pid, _ := key.(int)
		end(pid)
	}
}

// launch confines this thread, and forks the command from it.
func launch(agent *sidecar.Conn, given order, streams []int) (born child, err error) {
	if err := confine(given); err != nil {
		return born, fmt.Errorf("set the sandbox up: %w", err)
	}
	// Whoever lets go of a namespace last waits for its end, which the command is spared.
	mounts, unheld := unix.Open("/proc/thread-self/ns/mnt", unix.O_CLOEXEC, 0)
	if unheld == nil {
		defer unix.Close(mounts)
	}
	listener, refusal := watch.Install(watch.Extras{
		Guarded: true, Attributes: !given.Mounts, Deputized: given.Policy.delegatesAny(), Reads: given.Redacts,
	})
	if refusal == nil {
		defer unix.Close(listener)
	} else if !given.Unwatched {
		return born, errNoListener
	}
	files := []uintptr{uintptr(unix.Stdin), uintptr(streams[0]), uintptr(streams[1])} // our stdin is /dev/null
	if len(streams) > 2 {
		files[0] = uintptr(streams[2])
	}
	// It is born as the agent's child, and so does not need the spawner again.
	born.PID, err = syscall.ForkExec(string(given.Program), texts(given.Args), &syscall.ProcAttr{
		Dir: string(given.Dir), Env: texts(given.Env), Files: files,
		Sys: &syscall.SysProcAttr{Setsid: true, Cloneflags: unix.CLONE_PARENT},
	})
	if err != nil {
		return born, fmt.Errorf("%s: %w", given.Program, err)
	}
	if refusal == nil {
		held := []int{listener}
		if unheld == nil {
			held = append(held, mounts)
		}
		born.Held, _ = agent.Attach(held...) // if that fails, so does the reply
	}
	return born, nil
}

func texts(all [][]byte) (texts []string) {
	for _, text := range all {
		texts = append(texts, string(text))
	}
	return texts
}
