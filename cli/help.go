package cli

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const groupKey = "group"

// group declares flags that --help lists under one heading, or not at all if that is "".
func group(root *cobra.Command, heading string, declare func(*pflag.FlagSet)) {
	set := pflag.NewFlagSet(heading, pflag.ContinueOnError)
	set.SortFlags, root.Flags().SortFlags = false, false
	declare(set)
	set.VisitAll(func(flag *pflag.Flag) {
		flag.Annotations, flag.Hidden = map[string][]string{groupKey: {heading}}, heading == ""
	})
	root.Flags().AddFlagSet(set)
}

// groupHelp gives the root command a help page with its flags under headings. Other commands keep cobra's.
func groupHelp(root *cobra.Command) {
	root.Flags().BoolP("help", "h", false, "show this page")
	standard := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd != root {
			standard(cmd, args)
			return
		}
		out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintf(out, "%s\n\nUsage:\n  %s\n\nExamples:\n%s\n\nCommands:\n", root.Short, root.Use, root.Example)
		root.InitDefaultCompletionCmd("completion")
		for _, sub := range root.Commands() {
			if sub.IsAvailableCommand() {
				fmt.Fprintf(out, "  %s\t%s\n", sub.Name(), sub.Short)
			}
		}
		writeFlags(out, root.Flags())
		_ = out.Flush()
	})
}

func writeFlags(out io.Writer, flags *pflag.FlagSet) {
	shorts, last := map[string]string{}, ""
	for short, name := range longShorthands() {
		shorts[name] = short + ","
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		if heading := headingOf(flag); heading != last {
			fmt.Fprintf(out, "\n%s:\n", heading)
			last = heading
		}
		if flag.Shorthand != "" {
			shorts[flag.Name] = "-" + flag.Shorthand + ","
		}
		value, usage := pflag.UnquoteUsage(flag)
		fmt.Fprintf(out, "  %-5s --%-27s\t%s\n", shorts[flag.Name], flag.Name+" "+value, usage)
	})
}

func headingOf(flag *pflag.Flag) string {
	if headings := flag.Annotations[groupKey]; len(headings) > 0 {
		return headings[0]
	}
	return "Other"
}
