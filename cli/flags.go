package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"archimedes/internal/agent/toolbox"
	"archimedes/internal/plugins/permission"
	"archimedes/internal/store/session"
	"archimedes/llm"
)

// flags are Pi's, by name and meaning, and a few of our own.
type flags struct {
	print, listModels, version bool
	mode, export, outputSchema string

	provider, model, apiKey, thinking string
	scope                             []string

	continues, resume, noSession               bool
	session, sessionID, fork, sessionDir, name string

	tools      toolbox.Choice
	permission permission.Mode

	extensions, skills, templates                              []string
	noExtensions, noMCP, noSkills, noTemplates, noContextFiles bool

	systemPrompt       string
	appendSystemPrompt []string
	approve, noApprove bool
	agentDir           string
	offline, debug     bool

	themes            []string
	noThemes, verbose bool
	useTheme, tuiMode string
}

func (f *flags) declare(root *cobra.Command) {
	root.PersistentFlags().StringVar(&f.agentDir, "agent-dir", "", "keep settings, credentials and sessions in `dir` instead of ~/.pi/agent")
	root.PersistentFlags().BoolVar(&f.debug, "debug", false, "log requests, responses and retries to a file, without secrets or content")
	group(root, "Modes", func(s *pflag.FlagSet) {
		s.BoolVarP(&f.print, "print", "p", false, "run the prompts, print the answer and exit")
		s.StringVar(&f.mode, "mode", "text", "write `text`, json events, or serve rpc on stdin and stdout")
		s.StringVar(&f.outputSchema, "output-schema", "", "print only JSON that fits the JSON Schema in `file`, or fail")
		s.StringVar(&f.export, "export", "", "write a session `file` as HTML, to the path that follows if there is one")
	})
	group(root, "Models", func(s *pflag.FlagSet) {
		s.StringVar(&f.model, "model", "", "use the model that matches [provider/]`pattern`[:thinking]")
		s.StringVar(&f.provider, "provider", "", "look for --model at this `provider` only")
		s.StringVar(&f.apiKey, "api-key", "", "use this `key` for the model, without saving it")
		s.StringVar(&f.thinking, "thinking", "", "think at this `level`: off, minimal, low, medium, high, xhigh, max")
		s.StringSliceVar(&f.scope, "models", nil, "start with and cycle through these `patterns`")
		s.BoolVar(&f.listModels, "list-models", false, "list the models that have credentials and match any words that follow")
	})
	group(root, "Sessions", func(s *pflag.FlagSet) {
		s.BoolVarP(&f.continues, "continue", "c", false, "continue this directory's latest session")
		s.BoolVarP(&f.resume, "resume", "r", false, "choose a session to continue")
		s.StringVar(&f.session, "session", "", "continue the session with this `path` or start of an id")
		s.StringVar(&f.sessionID, "session-id", "", "continue or create this directory's session with this `id`")
		s.StringVar(&f.fork, "fork", "", "copy the session with this `path` or id, and continue the copy")
		s.StringVar(&f.sessionDir, "session-dir", "", "keep sessions in `dir`")
		s.BoolVar(&f.noSession, "no-session", false, "save nothing")
		s.StringVarP(&f.name, "name", "n", "", "give the session a `name`")
	})
	group(root, "Tools", func(s *pflag.FlagSet) {
		s.StringSliceVarP(&f.tools.Names, "tools", "t", nil, "offer only these `tools`, or change the default ones as in +find,-write")
		s.StringSliceVar(&f.tools.Exclude, "exclude-tools", nil, "withhold the tools that match these `patterns`")
		s.BoolVar(&f.tools.NoBuiltin, "no-builtin-tools", false, "offer only the tools of plugins")
		s.BoolVar(&f.tools.None, "no-tools", false, "offer no tools")
		const modes = "what the agent asks about: `mode` is ask, edits, full or plan"
		s.Func("permission", modes, func(word string) (err error) {
			f.permission, err = permission.ParseMode(word)
			return err
		})
	})
	group(root, "Context", func(s *pflag.FlagSet) {
		s.StringVar(&f.systemPrompt, "system-prompt", "", "replace the system prompt by this `text` or file")
		s.StringArrayVar(&f.appendSystemPrompt, "append-system-prompt", nil, "add this `text` or file to the system prompt")
		s.StringArrayVar(&f.skills, "skill", nil, "load the skills at `path`")
		s.StringArrayVar(&f.templates, "prompt-template", nil, "load the prompt templates at `path`")
		s.StringArrayVarP(&f.extensions, "extension", "e", nil, "load the extension at this path or `source`, or keep builtin:ID")
		s.BoolVar(&f.noContextFiles, "no-context-files", false, "read no AGENTS.md or CLAUDE.md")
		s.BoolVar(&f.noSkills, "no-skills", false, "look for no skills")
		s.BoolVar(&f.noTemplates, "no-prompt-templates", false, "look for no prompt templates")
		s.BoolVar(&f.noExtensions, "no-extensions", false, "look for no extensions, and switch off the optional plugins and the sandbox")
		s.BoolVar(&f.noMCP, "no-mcp", false, "use no MCP server")
		s.BoolVarP(&f.approve, "approve", "a", false, "trust this project's settings and resources, this once")
		s.BoolVar(&f.noApprove, "no-approve", false, "ignore this project's settings and resources, this once")
	})
	group(root, "Terminal", func(s *pflag.FlagSet) {
		s.StringVar(&f.tuiMode, "tui-mode", "", "take the whole screen or use the scrollback: `mode` is fullscreen or regular")
		s.StringVar(&f.useTheme, "use-theme", "", "draw with the theme of this `name`, or a light/dark pair")
		s.StringArrayVar(&f.themes, "theme", nil, "load the themes at `path`")
		s.BoolVar(&f.noThemes, "no-themes", false, "look for no theme files")
		s.BoolVar(&f.verbose, "verbose", false, "show the splash and what is loaded, despite quietStartup")
	})
	root.Flags().BoolVarP(&f.version, "version", "v", false, "show the version")
	// A script written for Pi may pass this. Here it only forbids the download of "models update".
	root.PersistentFlags().BoolVar(&f.offline, "offline", false, "")
	root.PersistentFlags().Lookup("offline").Hidden = true
}

// check refuses what cannot be meant, and tidies the lists.
func (f *flags) check(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	for _, list := range []*[]string{&f.scope, &f.tools.Names, &f.tools.Exclude} {
		for i := range *list {
			(*list)[i] = strings.TrimSpace((*list)[i])
		}
		*list = slices.DeleteFunc(*list, func(entry string) bool { return entry == "" })
	}
	f.tools.None = f.tools.None || given("tools") && len(f.tools.Names) == 0

	for _, pair := range [][2]string{
		{"fork", "session"},
		{"fork", "continue"},
		{"fork", "resume"},
		{"fork", "no-session"},
		{"session-id", "session"},
		{"session-id", "continue"},
		{"session-id", "resume"},
		{"approve", "no-approve"},
	} {
		if given(pair[0]) && given(pair[1]) {
			return fmt.Errorf("--%s and --%s cannot be used together", pair[0], pair[1])
		}
	}
	switch {
	case f.mode != "text" && f.mode != "json" && f.mode != "rpc":
		return fmt.Errorf("--mode must be text, json or rpc, not %q", f.mode)
	case given("output-schema") && (f.outputSchema == "" || f.mode != "text"):
		return errors.New("--output-schema needs a file, and cannot be used with --mode")
	case given("tui-mode") && f.tuiMode != "fullscreen" && f.tuiMode != "regular":
		return fmt.Errorf("--tui-mode must be fullscreen or regular, not %q", f.tuiMode)
	case f.provider != "" && f.model == "":
		return errors.New("--provider needs --model")
	case f.apiKey != "" && f.model == "" && len(f.scope) == 0:
		return errors.New("--api-key needs --model or --models, to say whose key it is")
	case given("name") && strings.TrimSpace(f.name) == "":
		return errors.New("--name is empty")
	}
	if err := f.tools.Check(); err != nil {
		return fmt.Errorf("--tools: %w", err)
	}
	if given("session-id") {
		if err := session.CheckID(f.sessionID); err != nil {
			return err
		}
	}
	if given("thinking") {
		_, err := llm.ParseLevel(f.thinking)
		return err
	}
	return nil
}

// sessionFlags reads the flags that a command gives to every session. Those that choose a session or a front end
// mean nothing to one.
func sessionFlags(command string, args []string) (*flags, error) {
	f, cmd := new(flags), new(cobra.Command)
	f.declare(cmd)
	args, foreign := normalizeArgs(cmd, args)
	if len(foreign) > 0 {
		return nil, fmt.Errorf("unknown flag: --%s", foreign[0].Name)
	}
	if err := cmd.ParseFlags(args); err != nil {
		return nil, err
	}
	if words := cmd.Flags().Args(); len(words) > 0 {
		return nil, fmt.Errorf("%s takes only flags, not %q", command, words[0])
	}
	if f.noSession {
		return nil, errors.New(command + " saves every session, and cannot take --no-session")
	}
	return f, f.check(cmd)
}
