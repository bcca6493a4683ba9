package permission

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell/script"
)

const (
	deletesTrees  = "deletes whole directories"
	changesDisk   = "can overwrite a disk"
	killsPrograms = "kills processes"
	changesSystem = "changes the system's settings"
	stopsMachine  = "stops the machine"
	dropsData     = "erases a database's data"
	movesBranch   = "deletes or moves a branch, merged or not"
	discards      = "discards uncommitted work"
	runsDownload  = "runs code from the network"
	runsUnseen    = "runs a program that cannot be checked"
)

// danger says what is dangerous about a command, or returns "". What it wraps is judged as a command of its own.
func danger(c *script.Command) i18n.ID {
	for _, rule := range []func(*script.Command) i18n.ID{
		destruction, systemChange, dataLoss, irreversible, remoteDeletion, hiddenCode, gitDanger, windowsDanger,
	} {
		if reason := rule(c); reason != "" {
			return reason
		}
	}
	return ""
}

func destruction(c *script.Command) i18n.ID {
	switch program := c.Program; {
	case program == "rm" && has(c, "-r -R --recursive"):
		return deletesTrees
	case program == "rm":
		return when(slices.ContainsFunc(c.Args, emptiesDirectory), "deletes all the files of a directory")
	case program == "shred":
		return "destroys files for good"
	case program == "find":
		return when(hasWord(c, "-delete"), "deletes all that it finds")
	case program == "rsync":
		deletes := slices.ContainsFunc(c.Args, func(arg script.Word) bool {
			return strings.HasPrefix(arg.Text, "--del")
		})
		return when(deletes && !has(c, "-n --dry-run"), "deletes what the source lacks")
	case program == "crontab":
		return when(has(c, "-r"), "deletes the scheduled jobs")
	case strings.HasPrefix(program, "mkfs"), oneOf(program, "dd mke2fs mkswap wipefs blkdiscard"):
		return changesDisk
	case oneOf(program, "fdisk sfdisk sgdisk parted"):
		return when(!hasWord(c, "-l --list"), changesDisk)
	case program == "diskutil":
		return when(hasWord(c, "erasedisk erasevolume partitiondisk zerodisk secureerase"), changesDisk)
	}
	return ""
}

// emptiesDirectory lets a pattern through that lies in what a build makes again.
func emptiesDirectory(name script.Word) bool {
	dir, base := path.Split(path.Clean(name.Text))
	isOutput := func(element string) bool {
		return oneOf(element, "build _build dist out target obj coverage .cache .next __pycache__")
	}
	if name.Known && !isRooted(dir) && slices.ContainsFunc(strings.Split(dir, "/"), isOutput) {
		return false
	}
	return name.Pattern && strings.Contains(base, "*") && strings.Trim(base, "*?.") == ""
}

func systemChange(c *script.Command) i18n.ID {
	switch program := c.Program; {
	case isElevator(program), oneOf(program, "su runuser"):
		return "runs as another user"
	case oneOf(program, "chmod chown"):
		return when(hasWord(c, "777 0777 a+rwx a=rwx ugo+rwx ugo=rwx"), "opens files to everyone")
	case oneOf(program, "killall pkill"):
		return killsPrograms
	case program == "kill":
		return when(hasWord(c, "-9 -kill -sigkill kill sigkill --signal=kill --signal=9") ||
			hasWord(c, "-s -n") && hasWord(c, "9"), killsPrograms)
	case oneOf(program, "shutdown reboot halt poweroff"):
		return stopsMachine
	case program == "systemctl":
		return when(hasWord(c, "reboot halt poweroff"), stopsMachine)
	case program == "date":
		return when(script.ReadFlags(c.Args, dateValued).Has("-s --set"), "sets the clock")
	case program != "" && program == strings.ToLower(c.Function):
		return when(len(c.Piped) > 0, "starts processes without end")
	}
	return ""
}

const dateValued = "-d --date -f --file -r --reference -I -v"

// dataLoss reads SQL only where a database's client is given it, also by way of a program such as docker.
func dataLoss(c *script.Command) i18n.ID {
	const clients = "psql mysql mariadb sqlite3 sqlite duckdb sqlcmd clickhouse clickhouse-client cockroach cqlsh " +
		"mongo mongosh redis-cli valkey-cli"
	switch {
	case c.Program == "dropdb", c.Program == "mysqladmin" && hasWord(c, "drop"):
		return dropsData
	case oneOf(c.Program, "docker docker-compose podman") && removesVolumes(c):
		return "deletes the data in volumes"
	case !oneOf(c.Program, clients) &&
		(!oneOf(c.Program, "docker docker-compose podman kubectl ssh") || !hasWord(c, clients)):
		return ""
	}
	given := texts(c.Args)
	if c.Input != nil {
		given = append(given, c.Input.Text)
	}
	if inMemory(c, given) {
		return ""
	}
	for _, code := range given {
		if len(code) > 2 && code[0] == '-' && code[1] != '-' { // as in -e"DELETE …"
			code = code[2:]
		}
		if changesEveryRow(code) || emptiesCollection(code) {
			return "changes or deletes every row of a table"
		}
	}
	text := strings.Join(given, " ")
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && r != '_' })
	for i, word := range words {
		if oneOf(word, "truncate flushall flushdb dropdatabase") ||
			i > 0 && words[i-1] == "drop" && oneOf(word, "database table schema column") {
			return dropsData
		}
	}
	return ""
}

// inMemory reports whether a client's database ends with it, and nothing that it is given opens another.
func inMemory(c *script.Command, given []string) bool {
	operands := script.ReadFlags(c.Args, "").Operands
	opensFile := func(text string) bool {
		return slices.ContainsFunc([]string{"attach", ".o", ".read", ".save", ".backup", "-init", "${"},
			func(word string) bool {
				return strings.Contains(strings.ToLower(text), word)
			})
	}
	return oneOf(c.Program, "sqlite3 sqlite duckdb") && firstIs(operands, ":memory:") &&
		!slices.ContainsFunc(given, opensFile)
}

func removesVolumes(c *script.Command) bool {
	words := script.LeadingFlags(c.Args, "-H --host -c --context").Operands
	if firstIs(words, "volume") {
		return firstIs(words[1:], "rm remove prune")
	}
	composes := c.Program == "docker-compose" || firstIs(words, "compose system")
	return composes && hasWord(c, "down prune") && hasWord(c, "-v --volumes")
}

// hiddenCode finds the programs that run code which the shell's reading does not see.
func hiddenCode(c *script.Command) i18n.ID {
	switch {
	case isInterpreter(c.Program):
		flags := script.LeadingFlags(c.Args, "-c -e -m")
		if code := flags.Values("-c -e -m"); code != nil {
			return when(fetches(code[0].From), runsDownload)
		}
		readsStdin := len(flags.Operands) == 0 || flags.Operands[0].Text == "-"
		return when(readsStdin && fetches(c.Piped) || !readsStdin && fetches(flags.Operands[0].From), runsDownload)
	case c.Program == "rg":
		return when(has(c, "--pre --hostname-bin"), runsUnseen)
	case c.Program == "sed":
		return when(readSed(c).executes, runsUnseen)
	}
	return ""
}

const gitValued = "-C -c --git-dir --work-tree --namespace --config-env"

func gitDanger(c *script.Command) i18n.ID {
	words := subcommand(c)
	if c.Program != "git" || len(words) == 0 {
		return ""
	}
	flags := script.ReadFlags(words[1:], "-m --message -e --exclude -o --push-option -s --source -b -B")
	operand := func(is func(script.Word) bool) bool { return slices.ContainsFunc(flags.Operands, is) }
	switch words[0].Text {
	case "push":
		rewrites := flags.Has("-f --force --force-with-lease --mirror -d --delete --prune") ||
			operand(func(ref script.Word) bool { return strings.IndexAny(ref.Text, "+:") == 0 })
		return when(rewrites && !flags.Has("-n --dry-run"), "overwrites or deletes history on a remote")
	case "clean":
		return when(!flags.Has("-n --dry-run"), "deletes untracked files")
	case "reset":
		return when(flags.Has("--hard"), discards)
	case "config":
		return when(setsProgram(words[1:]), "changes a setting of git's that can make code run later")
	case "checkout":
		if flags.Has("-B") {
			return movesBranch
		}
		// A lone name may as well be a branch: see checkedOut.
		paths := hasWord(c, "--") || len(flags.Operands) > 1 || operand(func(name script.Word) bool {
			return name.Pattern || strings.IndexAny(name.Text, ".:") == 0 || strings.HasSuffix(name.Text, "/")
		})
		return when(flags.Has("-f --force --ours --theirs") || paths && !flags.Has("-b --orphan"), discards)
	case "restore":
		return when(!flags.Has("-S --staged") || flags.Has("-W --worktree"), discards)
	case "switch":
		if flags.Has("-C") || hasWord(c, "--force-create") {
			return movesBranch
		}
		return when(flags.Has("-f --force --discard-changes"), discards)
	case "rm":
		return when(flags.Has("-f --force") && !flags.Has("--cached -n --dry-run"), discards)
	case "worktree":
		return when(firstIs(flags.Operands, "remove") && flags.Has("-f --force"), discards)
	case "stash":
		return when(firstIs(flags.Operands, "drop clear"), "deletes stashed work")
	case "branch":
		return when(flags.Has("-D -M -C -f") || hasWord(c, "--force"), movesBranch)
	case "reflog":
		return when(firstIs(flags.Operands, "expire delete drop"), "erases the way back to lost commits")
	case "filter-branch", "filter-repo":
		return "rewrites the whole history"
	}
	return ""
}

// checkedOut returns the operands of a git checkout that lose their changes if they are files, and no branches.
func checkedOut(c *script.Command) []script.Word {
	if words := subcommand(c); c.Program == "git" && firstIs(words, "checkout") {
		return script.ReadFlags(words[1:], "-b -B --orphan").Operands
	}
	return nil
}

func windowsDanger(c *script.Command) i18n.ID {
	switch c.Program {
	case "cmd", "powershell", "pwsh":
		return windowsCode(c)
	case "remove-item", "ri":
		registry := slices.ContainsFunc(texts(c.Args), func(arg string) bool {
			hive, _, _ := strings.Cut(strings.ToLower(arg), ":")
			return oneOf(hive, "hklm hkcr hku")
		})
		return when(registry, changesSystem) + when(!registry && hasWord(c, "-recurse -r -force"), deletesTrees)
	case "rd", "rmdir", "del", "erase":
		return when(hasWord(c, "/s //s /s/q /q/s -recurse"), deletesTrees)
	case "format":
		return when(len(c.Args) > 0 && strings.HasSuffix(c.Args[0].Text, ":"), changesDisk)
	case "format-volume", "clear-disk", "diskpart":
		return changesDisk
	case "vssadmin", "reg", "sc", "bcdedit":
		return when(hasWord(c, "delete /delete //delete /set //set"), changesSystem)
	case "set-acl", "set-itemproperty", "sp":
		return changesSystem
	case "restart-computer", "stop-computer":
		return stopsMachine
	case "taskkill":
		return when(hasWord(c, "/f //f -f"), killsPrograms)
	case "stop-process", "spps":
		return killsPrograms
	case "invoke-expression", "iex":
		return when(c.Program != "iex" || len(c.Piped) > 0, runsUnseen) // iex alone is Elixir's shell
	}
	return ""
}

// windowsCode splits the code of cmd or PowerShell at its punctuation, having no parser for either.
func windowsCode(c *script.Command) i18n.ID {
	start := slices.IndexFunc(c.Args, func(arg script.Word) bool {
		return oneOf(strings.ToLower(arg.Text), "/c //c /k -c -command")
	})
	if hasWord(c, "-e -ec -enc -encodedcommand") {
		return runsUnseen
	}
	code := strings.ToLower(strings.Join(texts(c.Args[start+1:]), " "))
	for step := range strings.FieldsFuncSeq(code, func(r rune) bool { return strings.ContainsRune(";|&(){}\n", r) }) {
		words := strings.Fields(step)
		if len(words) == 0 {
			continue
		}
		inner := &script.Command{Program: strings.TrimSuffix(words[0], ".exe"), Piped: []*script.Command{c}}
		for _, word := range words[1:] {
			inner.Args = append(inner.Args, script.Word{Text: word, Prefix: word, Known: true})
		}
		if oneOf(inner.Program, "cmd powershell pwsh") {
			return runsUnseen
		}
		if reason := danger(inner); reason != "" {
			return reason
		}
	}
	return ""
}
