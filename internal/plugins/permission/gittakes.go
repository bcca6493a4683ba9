package permission

import (
	"slices"

	"archimedes/internal/sys/shell/script"
)

// gitTakes reports whether git would add, stash, move, replace or delete a file whose content it does not have.
func (p *places) gitTakes(c *script.Command, file string, holds func(script.Word) bool) bool {
	words := subcommand(c)
	if firstIs(words, "mv") && len(words) > 2 {
		return slices.ContainsFunc(words[1:len(words)-1], holds)
	}
	paths, kinds := gitReach(words)
	tops := p.top(c.Dir, 0)
	if kinds == nil || len(tops) == 0 || !within(tops[0], file) ||
		len(paths) > 0 && !slices.ContainsFunc(paths, holds) {
		return false
	}
	listed, _ := listFiles(tops[0], p, kinds, []string{":(literal)" + file})
	return len(listed) > 0
}

// gitReach returns the paths to which a subcommand keeps, if any, and the flags with which ls-files lists what it
// would take.
func gitReach(words []script.Word) (paths []script.Word, kinds []string) {
	if len(words) == 0 {
		return nil, nil
	}
	flags := script.ReadFlags(words[1:], "-m --message -F --file -e --exclude -b -B")
	changed := []string{"--modified"}
	andNew := func(ignoredToo bool) []string {
		if ignoredToo {
			return []string{"--others"}
		}
		return []string{"--others", "--exclude-standard"}
	}
	switch name := words[0].Text; {
	case name != "commit" && flags.Has("-n --dry-run"):
	case name == "add" && !flags.Has("-u --update -p --patch"):
		return flags.Operands, append(changed, andNew(flags.Has("-f --force"))...)
	case name == "clean":
		return flags.Operands, andNew(flags.Has("-x -X"))
	case name == "stash" && firstIs(flags.Operands, "show list pop apply drop clear branch"):
	case name == "stash" && flags.Has("-a --all -u --include-untracked"):
		return nil, append(changed, andNew(flags.Has("-a --all"))...)
	case name == "stash", name == "commit" && flags.Has("-a --all"), name == "reset" && flags.Has("--hard"),
		oneOf(name, "pull rebase merge") && flags.Has("--autostash"):
		return nil, changed
	case name == "add", oneOf(name, "commit checkout restore") && len(flags.Operands) > 0 && !flags.Has("--staged"):
		return flags.Operands, changed
	}
	return nil, nil
}
