package permission

import (
	"path"
	"slices"
	"strings"

	"archimedes/internal/sys/shell/script"
)

// readers change nothing, whatever their arguments.
const readers = ": [ basename cat cd cksum cmp column comm cut df diff dirname du echo egrep expand expr false fgrep " +
	"fold free grep head hexdump id join jq ls lscpu md5sum nl nproc od paste popd printenv ps pushd pwd readlink " +
	"realpath rev seq set sha1sum sha256sum sha512sum shasum sleep stat strings tac tail test tr true type uname " +
	"uptime wc whereis which whoami break continue exit return export local"

// carriers do no more than the commands that they run, which are judged by themselves.
const carriers = "builtin command env eval nice stdbuf timeout xargs"

// onlyReads reports whether a command, less its redirects, is known to change nothing.
func onlyReads(c *script.Command) bool {
	if slices.ContainsFunc(c.Assigns, func(a script.Assign) bool { return !isInert(a.Name) }) {
		return false
	}
	switch dir, name := path.Split(c.Name.Text); {
	case c.Name.Text == "" && len(c.Args) == 0:
		return true
	case name != c.Program || dir != "" && dir != "/bin/" && dir != "/usr/bin/": // ./cat may be anything
		return false
	case oneOf(name, readers), oneOf(name, carriers):
		return true
	case name == "printf":
		return len(c.Args) > 0 && c.Args[0].Prefix != "" && !strings.HasPrefix(c.Args[0].Text, "-v")
	case len(c.Args) == 1 && c.Args[0].Text == "--version":
		return oneOf(name, "bash cargo clang cmake docker gcc git java make node npm pip python python3 rg ruby rustc")
	}
	// For the rest the flags decide, so no argument may turn into one.
	mayBeFlag := func(arg script.Word) bool { return !arg.Known && (arg.Prefix == "" || arg.Prefix[0] == '-') }
	return !slices.ContainsFunc(c.Args, mayBeFlag) && readsWithFlags(c)
}

// isInert reports whether a variable is a script's own, or otherwise cannot change which code runs.
func isInert(variable string) bool {
	return variable == strings.ToLower(variable) || strings.HasPrefix(variable, "LC_") ||
		oneOf(variable, "LANG TZ IFS NO_COLOR COLUMNS")
}

func readsWithFlags(c *script.Command) bool {
	switch c.Program {
	case "sh", "bash", "dash":
		flags := script.LeadingFlags(c.Args, "-o")
		return flags.Has("-c") && flags.Only("-c -e -u -x -o")
	case "time":
		return script.LeadingFlags(c.Args, "").Only("-p -v")
	case "read":
		flags := script.ReadFlags(c.Args, "-d")
		return flags.Only("-r -d") && !slices.ContainsFunc(flags.Operands, func(name script.Word) bool {
			return !isInert(name.Text)
		})
	case "find":
		return !hasWord(c, "-delete "+findWriters)
	case "fd":
		return !has(c, "-x --exec -X --exec-batch")
	case "rg":
		return !has(c, "--pre --hostname-bin")
	case "sort":
		return !has(c, "-o --output --compress-program")
	case "tree":
		return !has(c, "-o -R")
	case "file":
		return !has(c, "-C --compile")
	case "uniq", "xxd": // a second operand is the output
		return len(script.ReadFlags(c.Args, "-f -s -w -l").Operands) < 2
	case "date":
		flags := script.ReadFlags(c.Args, dateValued)
		return !flags.Has("-s --set") && (len(flags.Operands) == 0 || strings.HasPrefix(flags.Operands[0].Text, "+"))
	case "sed":
		effects := readSed(c)
		return !effects.executes && !effects.unread && effects.writes == nil && !has(c, "-i -I --in-place")
	case "awk":
		flags := script.LeadingFlags(c.Args, "-F -v")
		return flags.Only("-F -v") && len(flags.Operands) > 0 && flags.Operands[0].Known &&
			awkReads(flags.Operands[0].Text)
	case "go":
		return firstIs(c.Args, "version doc env") && script.ReadFlags(c.Args, "").Only("") ||
			slices.Equal(texts(c.Args), []string{"env", "-json"})
	case "git":
		return gitReads(c)
	}
	return false
}

func awkReads(program string) bool {
	_, printed, _ := strings.Cut(program, "print")
	return !strings.Contains(program, "system") && !strings.Contains(printed, ">") &&
		!strings.ContainsAny(strings.ReplaceAll(program, "||", ""), "|@")
}

func gitReads(c *script.Command) bool {
	global := script.LeadingFlags(c.Args, gitValued)
	if !global.Only("-C -P --no-pager --no-optional-locks") || len(global.Operands) == 0 {
		return false
	}
	const filters = "--contains --no-contains --merged --no-merged --points-at --sort --format"
	flags := script.ReadFlags(global.Operands[1:], filters)
	if flags.Has("--output --ext-diff --open-files-in-pager -O") {
		return false
	}
	bare := len(flags.Operands) == 0
	switch name := global.Operands[0].Text; name {
	case "branch":
		return flags.Only("-a --all -r --remotes -v --verbose -l --list --show-current --no-color "+filters) &&
			(bare || flags.Has("-l --list"))
	case "tag":
		return flags.Only("-l --list -n "+filters) && (bare || flags.Has("-l --list"))
	case "config":
		return flags.Only("--get --get-all --get-regexp -l --list --global --local --system --show-origin") &&
			(flags.Has("--get --get-all --get-regexp -l --list") ||
				len(flags.Operands) == 1 && strings.Contains(flags.Operands[0].Text, "."))
	case "remote":
		return bare || firstIs(flags.Operands, "get-url")
	case "reflog":
		return bare || firstIs(flags.Operands, "show")
	case "stash", "worktree":
		return firstIs(global.Operands[1:], "list show")
	default:
		return oneOf(name,
			"blame cat-file check-ignore count-objects describe diff diff-tree for-each-ref grep log ls-files "+
				"ls-tree merge-base name-rev rev-list rev-parse shortlog show show-ref status version")
	}
}
