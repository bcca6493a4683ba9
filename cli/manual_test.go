package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"archimedes/internal/manual"
)

func TestGeneratedCommandLine(t *testing.T) {
	root := newRootCommand(new(process))
	root.InitDefaultCompletionCmd("completion")

	var groups strings.Builder
	last := ""
	root.Flags().AddFlagSet(root.PersistentFlags())
	root.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		if heading := headingOf(flag); heading != last {
			groups.WriteString("\n### " + heading + "\n" + manual.Header("Flag", "Effect"))
			last = heading
		}
		groups.WriteString(flagRow(flag))
	})
	manual.Generated(t, "docs/reference/cli.md", "flags", groups.String())
	manual.Generated(t, "docs/reference/cli.md", "subcommands", describeSubcommands(root))
}

func flagRow(flag *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(flag)
	short := ""
	if flag.Shorthand != "" {
		short = "-" + flag.Shorthand
	}
	for spelling, name := range longShorthands() {
		if name == flag.Name {
			short = spelling
		}
	}
	return manual.Row(manual.Code(short, strings.TrimSpace("--"+flag.Name+" "+value)), usage)
}

func describeSubcommands(parent *cobra.Command) string {
	var page strings.Builder
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		if cmd.HasSubCommands() && cmd.Name() != "completion" {
			page.WriteString(describeSubcommands(cmd))
			continue
		}
		fmt.Fprintf(&page, "\n### `%s %s`\n\n%s.\n", parent.CommandPath(), cmd.Use, cmd.Short)
		if own := cmd.LocalFlags(); own.HasAvailableFlags() {
			page.WriteString(manual.Header("Flag", "Effect"))
			own.VisitAll(func(flag *pflag.Flag) {
				if !flag.Hidden {
					page.WriteString(flagRow(flag))
				}
			})
		}
	}
	return page.String()
}

func TestEveryCommandLineInTheManualParses(t *testing.T) {
	checked := 0
	for _, page := range manual.Pages(t) {
		for _, example := range page.Examples {
			if example.Language != "sh" {
				continue
			}
			script, err := syntax.NewParser().Parse(strings.NewReader(example.Text), example.Place)
			if !assert.NoError(t, err) {
				continue
			}
			for node := range syntax.Preorder(script) {
				if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "archimedes" {
					checked++
					assert.NoError(t, checkCommandLine(call.Args[1:]), example.Place)
				}
			}
		}
	}
	assert.Greater(t, checked, 40)
}

// checkCommandLine does all that the program does with its arguments before it starts to work.
func checkCommandLine(words []*syntax.Word) error {
	var args []string
	unquoted := map[string]bool{}
	for _, word := range words {
		arg, err := expand.Literal(nil, word)
		if err != nil {
			return err
		}
		args = append(args, arg)
		unquoted[word.Lit()] = true
	}
	root := newRootCommand(new(process))
	root.InitDefaultCompletionCmd("completion")
	ours, foreign := normalizeArgs(root, args)
	if len(foreign) > 0 {
		return fmt.Errorf("unknown flag: --%s", foreign[0].Name)
	}
	cmd, rest, err := root.Find(ours)
	if err != nil {
		return err
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	rest = cmd.Flags().Args()
	switch given := cmd.Flags().Changed; {
	case cmd.Hidden:
		return fmt.Errorf("%s is not a command for users", cmd.Name())
	case cmd.Name() == "acp", cmd.Name() == "studio" && !given("engine"):
		_, err := sessionFlags(cmd.Name(), rest)
		return err
	case cmd != root, given("help"), given("export"), given("list-models"):
		return cmd.ValidateArgs(rest)
	}
	// The program would send a mistyped subcommand to the model, so the manual quotes its prompts.
	for _, message := range rest {
		if unquoted[message] && strings.IndexAny(message, "@/") != 0 {
			return fmt.Errorf("%q is neither a subcommand nor a quoted prompt", message)
		}
	}
	f, agent := new(flags), new(cobra.Command)
	f.declare(agent)
	if err := agent.ParseFlags(ours); err != nil {
		return err
	}
	return f.check(agent)
}
