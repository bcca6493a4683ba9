package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// longShorthands pairs Pi's short flags of several letters, which pflag would read one by one, with their names.
func longShorthands() map[string]string {
	return map[string]string{
		"-xt": "exclude-tools", "-nbt": "no-builtin-tools", "-nt": "no-tools",
		"-ne": "no-extensions", "-ns": "no-skills",
		"-np": "no-prompt-templates", "-nc": "no-context-files", "-na": "no-approve",
	}
}

// normalizeArgs spells out the long shorthands, and moves the messages behind "--", where none can be taken for a
// flag or a command. A command's own line is left alone.
func normalizeArgs(root *cobra.Command, args []string) []string {
	var flags, messages []string
	shorthands, agentFlags := longShorthands(), false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if name, ok := shorthands[arg]; ok {
			arg = "--" + name
		}
		switch {
		case arg == "--":
			return slices.Concat(flags, []string{"--"}, messages, args[i+1:])
		case !looksLikeFlag(arg):
			if len(messages) == 0 && !agentFlags && isCommand(root, arg) {
				return args
			}
			messages = append(messages, arg)
		default:
			agentFlags = agentFlags || !strings.HasPrefix(arg, "--agent-dir") && arg != "--offline"
			flags = append(flags, arg)
			if !takesValue(root, arg) {
				continue
			}
			i++
			if i == len(args) {
				return flags // for pflag to refuse
			}
			flags = append(flags, args[i])
		}
	}
	return slices.Concat(flags, []string{"--"}, messages)
}

// looksLikeFlag passes over prompts that start with a list item or front matter.
func looksLikeFlag(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return len(name) > 1 && name[0] == '-' && !strings.HasPrefix(name, "---") && !strings.ContainsAny(name, " \t\n")
}

func isCommand(root *cobra.Command, word string) bool {
	builtin := []string{"help", "completion", cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd}
	return slices.Contains(builtin, word) || slices.ContainsFunc(root.Commands(), func(cmd *cobra.Command) bool {
		return cmd.Name() == word || cmd.HasAlias(word)
	})
}

// takesValue reports whether the next argument belongs to this flag.
func takesValue(root *cobra.Command, arg string) bool {
	wantsOne := func(flag *pflag.Flag) bool { return flag != nil && flag.NoOptDefVal == "" }
	if name, long := strings.CutPrefix(arg, "--"); long {
		return wantsOne(root.LocalFlags().Lookup(name))
	}
	for at := 1; at < len(arg); at++ {
		if wantsOne(root.Flags().ShorthandLookup(arg[at : at+1])) {
			return at == len(arg)-1
		}
	}
	return false
}
