package sudo

import (
	"context"
	"errors"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/script"
	"archimedes/tool"
)

func (e *executor) guard(_ context.Context, call tool.Call) error {
	var args struct {
		Command string `json:"command"`
	}
	if call.Name != "bash" {
		return nil
	}
	if err := jsonx.Unmarshal(call.Args, &args); err != nil || !mayPrompt(args.Command) {
		return err
	}
	if e.host.Offers(toolName) {
		return errors.New("not run: sudo cannot ask for a password in bash. Use " + toolName)
	}
	return errors.New(
		"not run: nobody here can give sudo a password. Use sudo -n if none is needed, " +
			"or leave the command to the user",
	)
}

// mayPrompt reports whether a line may run a sudo that asks for a password.
func mayPrompt(line string) bool {
	if !strings.Contains(strings.ToLower(strings.NewReplacer(`\`, "", `"`, "", "'", "").Replace(line)), "sudo") {
		return false
	}
	read := script.Read(line)
	unread := slices.ContainsFunc(read.Gaps, func(gap script.Gap) bool {
		return gap.Kind == script.PastLimit || gap.Kind == script.BadSyntax
	})
	return unread || slices.ContainsFunc(read.Commands, prompts)
}

func prompts(command *script.Command) bool {
	if command.Program != "sudo" && command.Program != "sudoedit" && !strings.EqualFold(command.Name.Text, "${sudo}") {
		return false
	}
	flags := script.LeadingFlags(command.Args, script.SudoValued)
	if flags.Has("-n --non-interactive -l --list") {
		return false
	}
	return len(flags.Operands) > 0 || flags.Has("-i --login -s --shell")
}
