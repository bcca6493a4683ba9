package shell

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"archimedes/internal/sys/shell/script"
	"archimedes/internal/sys/shell/watch"
)

const (
	// unwatchedMark is the line with which a script asks to run unwatched.
	unwatchedMark  = "# unwatched"
	watchedBecause = "Commands are watched so that the user can take their changes back, "
	retryUnwatched = " If that is what failed, run it again with `" + unwatchedMark + "` as its first line."
	privilegeNote  = watchedBecause + "which keeps setuid programs such as sudo from gaining privileges." +
		retryUnwatched
	interruptNote = watchedBecause + "which lets a signal interrupt a call such as open or rename." + retryUnwatched
	// privileged are setuid, or start a helper that is.
	privileged = "sudo sudoedit su doas pkexec snap flatpak podman buildah"
	// privilegeError matches what such programs say when they have gained nothing.
	privilegeError = `(?i)no.new.priv|\bset-?[ug]id\b|\b(no)?suid\b|effective uid|new[ug]idmap|snap-confine|` +
		`operation not permitted|authentication failure|(crontab|spool).*permission denied`
)

// Pause keeps a command's processes from some files, given by their real paths.
type Pause func(files []string) Paused

// Paused lasts until Resume.
type Paused struct {
	PIDs []int
	// IsComplete is false if any of them could not be kept from the files.
	IsComplete bool
	Resume     func()
}

// Watcher follows what one command does to files.
type Watcher interface {
	// Begin is called first.
	Begin(command Command)
	// Before is told of each call that changes a file, which waits for it.
	Before(call watch.Call)
	// Unwatched is called before the command starts, if its calls cannot be watched.
	Unwatched(background bool)
	// Pauses reports whether it may use its Pause, for which a command's reads have to be watched too.
	Pauses() bool
	// Started is called once the command runs. pause may be used until End, from another goroutine.
	Started(pause Pause)
	// Detach says that the agent no longer waits for the command. It may come at any time, from another goroutine.
	Detach()
	// End is called last. outlived says that watched processes run on, of which no more is told.
	End(outlived bool)
}

// needsPrivileges reports whether a command asks for a program that would not work under the filter.
func needsPrivileges(command Command) bool {
	if isMarked(command.Script, unwatchedMark) {
		return true
	}
	if os.Geteuid() == 0 {
		return false
	}
	return slices.ContainsFunc(script.Read(command.Prefix+"\n"+command.Script).Commands, func(c *script.Command) bool {
		if c.Program == "" {
			return false
		}
		path := c.Name.Text
		if strings.Contains(path, "/") {
			path = command.Env.Abs(command.Env.Abs(command.Dir, c.Dir.Text), path)
		} else {
			path = command.Env.Program(path)
		}
		target, _ := os.Readlink(path) // each program of a snap is a link to snap
		names := strings.Fields(privileged)
		return slices.Contains(names, c.Program) || slices.Contains(names, filepath.Base(target)) ||
			gainsPrivileges(path)
	})
}

// watchNote tells the model how to go on if a command may have failed because it was watched. Otherwise it is "".
func watchNote(output string, exitCode int) string {
	switch {
	case lackedPrivileges(output, exitCode):
		return privilegeNote
	case wasInterrupted(output, exitCode):
		return interruptNote
	}
	return ""
}

func lackedPrivileges(output string, exitCode int) bool {
	return os.Geteuid() != 0 && (strings.Contains(output, `"no new privileges"`) ||
		exitCode != 0 && regexp.MustCompile(privilegeError).MatchString(output))
}

// wasInterrupted also knows a program that complains and carries on.
func wasInterrupted(output string, exitCode int) bool {
	return strings.Contains(output, ": Interrupted system call") ||
		exitCode != 0 && regexp.MustCompile(`(?i)interrupted system call|\bEINTR\b`).MatchString(output)
}
