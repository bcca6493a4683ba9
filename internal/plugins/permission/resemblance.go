package permission

import (
	"path"
	"slices"
	"strings"

	"archimedes/internal/sys/shell/script"
)

// resembles reports whether a command has a rule's program and flags, and its operands in order, among any others.
// What may be the value of a flag can stand anywhere, as the flag can.
func (p *places) resembles(c, rule *script.Command) bool {
	if c.Program != rule.Program {
		return false
	}
	want, given := script.ReadFlags(rule.Args, ""), script.ReadFlags(c.Args, "")
	if isPush(c) {
		want, given = spellOutPush(want), spellOutPush(given)
	}
	if slices.ContainsFunc(want.Given, func(flag script.Flag) bool { return !given.Has(spellings(flag.Name)) }) {
		return false
	}
	fits := func(pattern, word script.Word) bool {
		wanted := pattern.Text
		destination := word.Text[strings.LastIndexAny(word.Text, "+:")+1:]
		return likeWord(wanted, word.Text) || p.fits(wanted, c, word) || isPush(c) && likeWord(wanted, destination)
	}
	values, wanted := valuesAndOperands(rule.Args)
	givenValues, _ := valuesAndOperands(c.Args)
	for _, value := range values {
		is := func(word script.Word) bool { return fits(value, word) }
		mayBe := func(word script.Word) bool { return is(word) || !word.Known }
		if !slices.ContainsFunc(givenValues, mayBe) && !slices.ContainsFunc(given.Operands, is) {
			return false
		}
	}
	operands := given.Operands
	if ours, theirs := subcommand(rule), subcommand(c); c.Program == "git" && len(ours) > 0 && len(theirs) > 0 {
		if theirs[0].Known && !likeWord(ours[0].Text, theirs[0].Text) { // git stash push is no git push
			return false
		}
		operands = script.ReadFlags(theirs, "").Operands
	}
	for i, operand := range operands {
		if len(wanted) > 0 && (fits(wanted[0], operand) || i == 0 && !operand.Known) {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

// likeWord ignores letter case, and takes "push:*" for "push" too, as other agents' rules mean it.
func likeWord(wanted, word string) bool {
	wanted, word = strings.ToLower(wanted), strings.ToLower(word)
	return wildcard(wanted, word) || wanted == word+":*"
}

// valuesAndOperands returns the words that follow a flag, and the others. A lone * is neither.
func valuesAndOperands(args []script.Word) (values, operands []script.Word) {
	afterFlag := false
	for i, arg := range args {
		flags := script.ReadFlags(args[i:i+1], "").Given
		switch {
		case arg.Text == "--":
			continue
		case flags != nil:
			values = append(values, flags[0].Value)
		case afterFlag:
			values = append(values, arg)
		default:
			operands = append(operands, arg)
		}
		afterFlag = flags != nil && !strings.Contains(arg.Text, "=")
	}
	isOpen := func(word script.Word) bool { return word.Text == "" || word.Text == "*" }
	return slices.DeleteFunc(values, isOpen), slices.DeleteFunc(operands, isOpen)
}

// spellings returns the names that a flag has in most programs.
func spellings(flag string) string {
	for _, names := range []string{"-f --force", "-r -R --recursive"} {
		if oneOf(flag, names) {
			return names
		}
	}
	return flag
}

// launchedBy returns the tool or script that a command starts, as in "npx prisma" and "bash deploy.sh", or nil.
func launchedBy(c *script.Command) *script.Command {
	const ownVerbs = "env install link ls patch rm sync test unlink"
	flags := script.LeadingFlags(c.Args, "")
	name, args := launched(c.Program, texts(c.Args))
	switch runsFile := script.IsShell(c.Program) || oneOf(c.Program, "source ."); {
	case (runsFile || isInterpreter(c.Program)) && flags.Has("-c"), isInterpreter(c.Program) && flags.Has("-e"):
		return nil
	case runsFile && len(flags.Operands) > 0:
		name, args = path.Base(flags.Operands[0].Text), texts(flags.Operands[1:])
	case name == "" || firstIs(flags.Operands, ownVerbs):
		return nil
	}
	return &script.Command{Program: strings.ToLower(name), Args: c.Args[len(c.Args)-len(args):], Dir: c.Dir}
}
