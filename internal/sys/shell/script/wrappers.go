package script

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"archimedes/internal/sys/i18n"
)

// wrapper describes a program that runs its operands as a command.
type wrapper struct {
	// valued are its flags that take a value, idle those with which it runs nothing, and chdir those that name
	// the directory to run in.
	valued, idle, chdir string
	// skip counts the operands before the command.
	skip int
}

func wrapperFor(program string) (wrapper, bool) {
	switch program {
	case "nohup", "builtin", "setsid", "busybox", "unbuffer", "chronic":
		return wrapper{}, true
	case "command":
		return wrapper{idle: "-v -V"}, true
	case "exec":
		return wrapper{valued: "-a"}, true
	case "env":
		return wrapper{valued: "-u --unset -C --chdir -S --split-string -a --argv0 -P", chdir: "-C --chdir"}, true
	case "nice":
		return wrapper{valued: "-n --adjustment"}, true
	case "ionice":
		return wrapper{valued: "-c --class -n --classdata", idle: "-p --pid -P --pgid -u --uid"}, true
	case "time":
		return wrapper{valued: "-f --format -o --output"}, true
	case "timeout", "gtimeout":
		return wrapper{valued: "-k --kill-after -s --signal", skip: 1}, true
	case "stdbuf":
		return wrapper{valued: "-i --input -o --output -e --error"}, true
	case "caffeinate":
		return wrapper{valued: "-t -w"}, true
	case "taskset", "chrt":
		return wrapper{idle: "-p --pid", skip: 1}, true
	case "chroot":
		return wrapper{valued: "--userspec --groups", skip: 1}, true
	case "flock":
		return wrapper{valued: "-w --wait --timeout -E --conflict-exit-code", skip: 1}, true
	case "sudo":
		return wrapper{valued: SudoValued, idle: "-l --list -e --edit -v --validate -K -V", chdir: "-D --chdir"}, true
	case "doas", "pkexec":
		return wrapper{valued: "-u --user -a -C", idle: "-C -L"}, true
	case "watch":
		return wrapper{valued: "-n --interval -q --equexit"}, true
	case "xargs":
		return wrapper{
			valued: "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars",
		}, true
	}
	return wrapper{}, false
}

// SudoValued lists the flags of sudo that take a value, for LeadingFlags.
const SudoValued = "-a --auth-type -C --close-from -c --login-class -D --chdir -g --group -h --host -p --prompt " +
	"-R --chroot -r --role -t --type -T --command-timeout -U --other-user -u --user"

// run completes a command from its words, and reads what that runs in turn.
func (r *reader) run(command *Command, words []Word, at place) {
	if len(words) == 0 {
		return
	}
	command.Name, command.Args, command.Program = words[0], words[1:], programOf(words[0])
	command.Span = Span{words[0].Span.Start, words[len(words)-1].Span.End}
	if !r.descend(&at, command.Span) {
		return
	}
	r.add(command, at)
	at.under = append(slices.Clip(at.under), command.Program)
	switch w, wraps := wrapperFor(command.Program); {
	case wraps:
		r.unwrap(command, w, at)
	case command.Program == "":
		reason := i18n.New("its program is not known until it runs")
		r.Gaps = append(r.Gaps, Gap{UnknownProgram, reason, command.Span, command})
	case command.Program == "find":
		r.findActions(command.Args, at.subshell().aside())
	case command.Program == "fd", command.Program == "fdfind":
		r.fdAction(command.Args, at.subshell().aside())
	case command.Program == "git":
		r.eachSubmodule(command, at.subshell())
	case command.Program == "cd", command.Program == "pushd", command.Program == "popd":
		*at.dir = Within(*at.dir, destination(command))
	default:
		r.interpreter(command, at)
	}
}

func programOf(name Word) string {
	base := name.Text[strings.LastIndexAny(name.Text, `/\`)+1:]
	if !name.Known && strings.ContainsAny(base, "{}") || name.Pattern && strings.ContainsAny(base, "*?[") {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(base), ".exe")
}

func (r *reader) unwrap(command *Command, w wrapper, at place) {
	flags := LeadingFlags(command.Args, w.valued)
	if flags.Has(w.idle) {
		return
	}
	for _, dir := range flags.Values(w.chdir) {
		at.dir = new(Within(*at.dir, dir))
	}
	words := flags.Operands[min(w.skip, len(flags.Operands)):]
	switch command.Program {
	case "env", "sudo":
		words = takeAssigns(command, words)
		if split := flags.Values("-S --split-string"); command.Program == "env" && len(split) > 0 {
			r.nested(command, joined(append(split, words...)), at.subshell())
			return
		}
		if len(words) == 0 && command.Program == "sudo" && flags.Has("-s --shell -i --login") {
			r.fed(command, at.subshell())
		}
	case "flock":
		if len(words) > 1 && (words[0].Text == "-c" || words[0].Text == "--command") {
			r.nested(command, words[1], at.subshell())
			return
		}
	case "watch":
		at = at.aside()
		if !flags.Has("-x --exec") {
			r.nested(command, joined(words), at.subshell())
			return
		}
	case "xargs":
		at = at.aside()
		words = withItems(words, flags)
		at.input = nil
	}
	r.run(&Command{}, words, at)
}

// takeAssigns moves the leading NAME=VALUE words to the command's assignments.
func takeAssigns(command *Command, words []Word) []Word {
	for ; len(words) > 0; words = words[1:] {
		if name, _, ok := strings.Cut(words[0].Prefix, "="); ok && syntax.ValidName(name) {
			command.Assigns = append(command.Assigns, Assign{name, words[0].after(len(name) + 1)})
		} else if words[0].Text != "-" {
			break
		}
	}
	return words
}

// withItems returns the words of the command of xargs, with a hole where its input goes.
func withItems(words []Word, flags Flags) []Word {
	if marks := flags.Values("-I -J -i --replace"); len(marks) > 0 {
		if marks[0].Text == "" {
			return withHoles(words, "{}")
		}
		return withHoles(words, marks[0].Text)
	}
	if len(words) == 0 {
		return nil
	}
	end := words[len(words)-1].Span.End
	return append(slices.Clip(words), Word{Text: Hole, Span: Span{end, end}})
}

func withHoles(words []Word, mark string) []Word {
	words = slices.Clone(words)
	for i, word := range words {
		if before, _, found := strings.Cut(word.Prefix, mark); found {
			words[i].Text, words[i].Prefix, words[i].Known = strings.ReplaceAll(word.Text, mark, Hole), before, false
		}
	}
	return words
}

func (r *reader) findActions(args []Word, at place) {
	for i := 0; i < len(args); i++ {
		if slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, args[i].Text) {
			start := i + 1
			for i < len(args) && args[i].Text != ";" && (args[i].Text != "+" || args[i-1].Text != "{}") {
				i++
			}
			r.run(&Command{}, withHoles(args[start:i], "{}"), at)
		}
	}
}

// fdAction reads the command that fd runs, which gets what was found even if it has no {}.
func (r *reader) fdAction(args []Word, at place) {
	start := 1 + slices.IndexFunc(args, func(arg Word) bool {
		return slices.Contains([]string{"-x", "--exec", "-X", "--exec-batch"}, arg.Text)
	})
	if start > 0 {
		r.run(&Command{}, withItems(withHoles(args[start:], "{}"), Flags{}), at)
	}
}

// eachSubmodule reads the code of "git submodule foreach".
func (r *reader) eachSubmodule(git *Command, at place) {
	words := git.Args
	for _, name := range []string{"submodule", "foreach"} {
		words = LeadingFlags(words, "-C -c").Operands
		if len(words) == 0 || words[0].Text != name {
			return
		}
		words = words[1:]
	}
	r.nested(git, joined(LeadingFlags(words, "").Operands), at)
}

func destination(cd *Command) Word {
	switch operands := LeadingFlags(cd.Args, "").Operands; {
	case len(operands) == 0 && cd.Program == "cd":
		return literal("~")
	case len(operands) == 0, cd.Program == "popd", operands[0].Text == "-":
		return Word{Text: Hole}
	default:
		return operands[0]
	}
}

// Within returns a path as seen from a directory. It is not cleaned, since ".." may follow a link.
func Within(dir, name Word) Word {
	const longestPath = 4096
	if dir.Text == "." || path.IsAbs(name.Text) || strings.HasPrefix(name.Text, "~") ||
		!name.Known && name.Prefix == "" {
		return name
	}
	if len(dir.Text) > longestPath {
		dir = Word{Text: Hole}
	}
	prefix := dir.Prefix
	if dir.Known {
		prefix += "/" + name.Prefix
	} else {
		name.From = dir.From
	}
	name.Text, name.Prefix, name.Known = dir.Text+"/"+name.Text, prefix, dir.Known && name.Known
	return name
}
