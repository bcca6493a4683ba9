package shell

import (
	"regexp"
	"slices"
	"strings"

	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
)

// The lines with which a script asks to run outside the sandbox, and for the project's secrets.
const (
	unsandboxedMark = "# unsandboxed"
	secretsMark     = "# with-secrets"
)

const (
	retryOutside = " If that is why it failed and the task needs it, run the command again by itself, with `" +
		unsandboxedMark + "` as its first line: the user is then asked. Do not look for another way round."
	carriedOn = " It carried on, so the rest may be done. Only if the task needs what is missing, do that part " +
		"with `" + unsandboxedMark + "` as the command's first line: the user is then asked."
	// complaint matches what programs say of a refusal, which some then carry on from.
	complaint = `(?i)read-only|denied|refused|not permitted|forbidden|\berror\b|unable to|could not|cannot|(^|[^ ]|[^0] )failed`
	// lookupError matches what they say when they have no name server.
	lookupError = `(?i)resolve host|name resolution|name or service not known|EAI_AGAIN|ENOTFOUND|no such host|` +
		`lookup .*:53|dns error|network is unreachable|ENETUNREACH`
)

// AsksToLeave reports whether a script asks to run outside the sandbox. So does one that asks not to be watched.
func AsksToLeave(script string) bool {
	return isMarked(script, unsandboxedMark) || isMarked(script, unwatchedMark)
}

// AsksForSecrets reports whether a script asks to read files unredacted, and returns those that it names.
func AsksForSecrets(line string) (names []string, asks bool) {
	rest, asks := afterMark(line, secretsMark)
	if !asks {
		return nil, false
	}
	for _, command := range script.Read(": " + rest).Commands {
		for _, word := range command.Args {
			names = append(names, word.Text)
		}
	}
	return names, true
}

// redactionNote is "" for a command that has read no redacted file.
func redactionNote(dir string, paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return "The sandbox left the secrets out of " + strings.Join(shortNames(dir, paths), " and ") +
		", which this command read, and so out of any copy or commit." + retryWithSecrets(dir, paths)
}

func retryWithSecrets(dir string, paths []string) string {
	words := []string{secretsMark}
	for _, name := range shortNames(dir, paths) {
		words = append(words, script.Quote(name))
	}
	mark := strings.Join(words, " ")
	return " Only if the task needs them, run it again with `" + mark + "` as its first line: the user is then asked."
}

func shortNames(dir string, paths []string) (names []string) {
	const maxNamed = 20
	for _, path := range paths[:min(len(paths), maxNamed)] {
		names = append(names, strings.TrimPrefix(path, dir+"/"))
	}
	return names
}

func isMarked(script, mark string) bool {
	_, found := afterMark(script, mark)
	return found
}

// afterMark looks among the comments with which a script starts, and returns the rest of the mark's line.
func afterMark(script, mark string) (rest string, found bool) {
	for line := range strings.Lines(strings.TrimSpace(script)) {
		line = strings.TrimSpace(line)
		if rest, found := strings.CutPrefix(line, mark); found {
			return rest, true
		}
		if !strings.HasPrefix(line, "#") {
			break
		}
	}
	return "", false
}

// sandboxNote says plainly where the sandbox is, or may be, why a command failed. Otherwise it is "".
func sandboxNote(command Command, refused []string, output string, exitCode int) string {
	says := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(output) }
	refused = slices.DeleteFunc(refused, func(refusal string) bool { return isRoutine(refusal, output) })
	if len(refused) > 0 && (exitCode != 0 || says(complaint)) {
		advice := retryOutside
		if exitCode == 0 {
			advice = carriedOn
		}
		if files := sandbox.SecretsIn(refused); len(files) == len(refused) {
			advice = retryWithSecrets(command.Dir, files)
		}
		return "This command ran in a sandbox, which refused " + strings.Join(refused, "; ") + "." + advice
	}
	if exitCode == 0 && strings.Contains(output, "could not write config file") { // no listener has seen it
		return "This command ran in a sandbox, which keeps git from saving its settings, such as a branch's upstream." +
			carriedOn
	}
	if wasInterrupted(output, exitCode) {
		return interruptNote
	}
	if exitCode == 0 {
		return ""
	}
	limit := ""
	switch hidden := hiddenIn(command, output); {
	case hidden != "":
		limit = "hides " + hidden
	case command.policy.Offline && says(lookupError):
		limit = "has the network closed"
	case says(`(?i)read-only file system|device or resource busy`):
		limit = "lets it write only to temporary folders, build caches and, outside plan mode, the project"
	case says(`(?i)cross-device link`):
		limit = "lets it copy files between the project and other folders, as mv does, but not rename or link them"
	case says(`(?i)permission denied \(publickey`):
		limit = "keeps it from SSH's keys and agent"
	case says(`(?i)no.new.priv|\bset-?uid\b|effective uid|operation not permitted|ownership.*invalid argument`):
		limit = "gives it no privileges"
	default:
		return ""
	}
	return "This command ran in a sandbox, which " + limit + "." + retryOutside
}

// isRoutine knows the writes that programs try in passing and do without, unless the output speaks of them: git status
// refreshes the index, and runtimes name their threads in /proc.
func isRoutine(refusal, output string) bool {
	return slices.ContainsFunc([]string{"/index.lock", "/proc/"}, func(part string) bool {
		return strings.Contains(refusal, part) && !strings.Contains(output, part)
	})
}

// hiddenIn returns a hidden path that the output names, or "".
func hiddenIn(command Command, output string) string {
	for _, word := range regexp.MustCompile(`[\w.-]*[/.][^\s:'"]+`).FindAllString(output, 100) {
		if command.policy.Access(command.Env.Abs(command.Dir, word)) == sandbox.Hidden {
			return word
		}
	}
	return ""
}
