package cli

import (
	"slices"
	"strings"

	"archimedes/internal/bridge/extensions"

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
// flag or a command. A command's own line is left alone. Long flags that are not ours are set apart, since an extension
// may declare them.
func normalizeArgs(root *cobra.Command, args []string) (ours []string, foreign []extensions.Flag) {
	var flags, messages []string
	shorthands, agentFlags := longShorthands(), false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if name, ok := shorthands[arg]; ok {
			arg = "--" + name
		}
		switch {
		case arg == "--":
			return slices.Concat(flags, []string{"--"}, messages, args[i+1:]), foreign
		case !looksLikeFlag(arg):
			if len(messages) == 0 && !agentFlags && isCommand(root, arg) {
				return args, nil
			}
			messages = append(messages, arg)
		case isForeign(root, arg):
			flag := foreignFlag(arg, args[i+1:])
			if flag.Apart {
				i++
			}
			foreign, agentFlags = append(foreign, flag), true
		default:
			agentFlags = agentFlags || !strings.HasPrefix(arg, "--agent-dir") && arg != "--offline"
			flags = append(flags, arg)
			if !takesValue(root, arg) {
				continue
			}
			i++
			if i == len(args) {
				return flags, foreign // for pflag to refuse
			}
			flags = append(flags, args[i])
		}
	}
	return slices.Concat(flags, []string{"--"}, messages), foreign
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

func isForeign(root *cobra.Command, arg string) bool {
	name, long := strings.CutPrefix(arg, "--")
	name, _, _ = strings.Cut(name, "=")
	return long && name != "help" && root.LocalFlags().Lookup(name) == nil
}

// foreignFlag takes the next argument for the flag's value, as Pi does, unless that is a flag or a file.
func foreignFlag(arg string, rest []string) extensions.Flag {
	name, value, joined := strings.Cut(arg[len("--"):], "=")
	switch {
	case joined:
		return extensions.Flag{Name: name, Value: &value}
	case len(rest) > 0 && !strings.HasPrefix(rest[0], "-") && !strings.HasPrefix(rest[0], "@"):
		return extensions.Flag{Name: name, Value: &rest[0], Apart: true}
	}
	return extensions.Flag{Name: name}
}
