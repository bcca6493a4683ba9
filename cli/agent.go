package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"archimedes/internal/agent/engine"
	"archimedes/internal/agent/manifest"
	"archimedes/internal/agent/resources"
	"archimedes/internal/agent/selection"
	"archimedes/internal/agent/structured"
	"archimedes/internal/bridge/extensions"
	"archimedes/internal/front/print"
	"archimedes/internal/front/rpc"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

// launcher starts agents as some flags say.
type launcher struct {
	*process
	flags *flags
	// extensions is set for the one agent of the command line.
	extensions *extensions.Host
}

func (p *process) with(f *flags) launcher { return launcher{process: p, flags: f} }

// runAgent starts an engine and serves it to the front end that the flags ask for.
func (l launcher) runAgent(ctx context.Context, args []string) error {
	l.extensions = l.newExtensions(l.mode())
	defer l.extensions.Close()
	args, err := l.preloadExtensions(ctx, args)
	if err != nil {
		return err
	}
	if l.flags.listModels {
		return l.listModels(args)
	}
	if l.interactive() {
		return l.runTerminal(ctx, args)
	}
	schema, err := l.outputSchema()
	if err != nil {
		return fmt.Errorf("--output-schema: %w", err)
	}
	prompts, err := l.prompts(ctx, args)
	if err != nil {
		return err
	}
	if len(prompts) == 0 && l.flags.mode != "rpc" {
		return errors.New(`there is no prompt: try archimedes -p "Explain this project", or see archimedes --help`)
	}
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	if l.flags.mode == "rpc" {
		l.extensions.Quit = quit
	}
	agent, err := l.startAgent(ctx, l.plugins(), func(string) {})
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = agent.close() })

	switch l.flags.mode {
	case "rpc":
		// A script may pipe its commands in and be done before the extensions have loaded.
		finish := func() {
			time.AfterFunc(earlyCommandsLimit, quit)
			go func() {
				agent.awaitEarlyCommands()
				quit()
			}()
		}
		err = (&rpc.Server{Conn: agent.conn, In: l.stdin, Out: l.stdout, Errors: l.stderr, Quit: finish}).Serve()
	case "json":
		_, err = fmt.Fprintf(l.stdout, "%s\n", jsonx.MustMarshal(agent.header))
		err = cmp.Or(err, (&print.Runner{Conn: agent.conn, Out: l.stdout, Errors: l.stderr, Events: true}).Run(prompts))
	default:
		runner := print.Runner{
			Conn: agent.conn, Out: l.stdout, Errors: l.stderr, Terminal: isTerminal(l.stdout), Schema: schema,
		}
		err = runner.Run(prompts)
	}
	return errors.Join(err, agent.close())
}

// outputSchema returns nil if none is asked for.
func (l launcher) outputSchema() (*structured.Schema, error) {
	path := l.flags.outputSchema
	if path == "" {
		return nil, nil //nolint:nilnil // there is none
	}
	file, err := os.Open(l.Abs(path)) // it may be a pipe
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := config.ReadTextFrom(file, path)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, fmt.Errorf("%s is empty", path)
	}
	doc, err := config.ParseDocument(path, text)
	if err != nil {
		return nil, err
	}
	schema, err := structured.Parse(doc.Get())
	if err != nil {
		return nil, fmt.Errorf("%s cannot be used: %w", path, err)
	}
	return schema, nil
}

// earlyCommandsLimit is how long the end of RPC's input waits for commands that came before the plugins had started.
const earlyCommandsLimit = 15 * time.Second

// agent is a running engine, as the command line holds it.
type agent struct {
	conn   protocol.Conn
	header session.Header
	store  session.Store
	// close may be called more than once.
	close              func() error
	awaitEarlyCommands func()
}

// startAgent tells opening of the stored session that it is about to read.
func (l launcher) startAgent(ctx context.Context, plugins manifest.List, opening func(path string)) (*agent, error) {
	defer collectLater()()
	opts, err := l.engineOptions()
	if err != nil {
		return nil, err
	}
	if !l.interactive() {
		opts.Installing, opts.Interrupt = engine.InstallFirst, ctx.Done()
	}
	store := l.store()
	l.SweepLater(store)
	if !l.flags.noSession {
		opts.Store = &store
	}
	s, err := l.openSession(ctx, store, opening)
	if err != nil {
		return nil, err
	}
	if entry, err := session.NameEntry(l.flags.name); err == nil {
		_ = s.Append(entry) // the engine saves it with its next entry, or says why not
	}

	services := l.services(plugins)
	if l.interactive() {
		services.SignIn = bySlashCommand
	}
	conn, e := startEngine(services, opts, s, l.flags.mode == "rpc" || l.interactive())
	return &agent{
		conn: conn, header: s.Header(), store: store,
		close: sync.OnceValue(e.Close), awaitEarlyCommands: e.AwaitEarlyCommands,
	}, nil
}

// collectLater puts garbage collection off until a moment after the start. Nearly all that is allocated by then, such
// as a session or the tools of MCP's servers, stays in use.
func collectLater() (started func()) {
	const percent, moment = 800, 100 * time.Millisecond
	usual := debug.SetGCPercent(percent)
	return func() {
		if usual != percent { // or an earlier start is about to put it back
			time.AfterFunc(moment, func() { debug.SetGCPercent(usual) })
		}
	}
}

// startEngine connects first, so that the client misses nothing.
func startEngine(
	services engine.Services, opts engine.Options, s *session.Session, attended bool,
) (protocol.Conn, *engine.Engine) {
	e := engine.New(services, opts, s)
	conn := e.Connect(attended)
	e.Start()
	return conn, e
}

func (p *process) services(plugins manifest.List) engine.Services {
	return p.Services(plugins, p.openLog())
}

func bySlashCommand(provider string) string { return "use /login " + provider }

func (l launcher) engineOptions() (opts engine.Options, err error) {
	picked, err := l.pickModel()
	if err != nil {
		// The cause may be a models.json that did not load.
		return opts, errors.Join(append([]error{err}, l.Models().Problems()...)...)
	}
	opts = engine.Options{
		Models: selection.Options{
			Model: picked.Model, Warning: picked.Warning, Scope: l.flags.scope,
			Thinking: cmp.Or(llm.Level(l.flags.thinking), picked.Thinking),
		},
		Tools:     l.flags.tools,
		Resources: l.resourceOptions(),
		AsksTrust: l.interactive(), Trust: l.flags.trust(), Installing: engine.InstallLater,
	}
	opts.Tools.Exclude = slices.Concat(opts.Tools.Exclude, l.editor.disabledTools)
	for _, value := range l.flags.appendSystemPrompt {
		text, err := l.textOrFile(value)
		if err != nil {
			return opts, err
		}
		opts.Resources.Append = append(opts.Resources.Append, text)
	}
	opts.Resources.System, err = l.textOrFile(l.flags.systemPrompt)
	return opts, err
}

func (f *flags) trust() config.Trust {
	switch {
	case f.approve:
		return config.Trusted
	case f.noApprove:
		return config.Distrusted
	}
	return config.Undecided
}

func (l launcher) pickModel() (models.Choice, error) {
	switch {
	case l.flags.apiKey != "" && l.flags.model == "":
		return l.Models().ResolveWithKey("", l.flags.scope[0], l.flags.apiKey)
	case l.flags.apiKey != "":
		return l.Models().ResolveWithKey(l.flags.provider, l.flags.model, l.flags.apiKey)
	case l.flags.model != "":
		return l.Models().Resolve(l.flags.provider, l.flags.model)
	}
	return models.Choice{}, nil
}

func (p *process) textOrFile(value string) (string, error) {
	if info, err := os.Stat(p.Abs(value)); value != "" && err == nil && !info.IsDir() {
		return resources.ReadText(p.Abs(value))
	}
	return value, nil
}

func (l launcher) resourceOptions() resources.Options {
	return resources.Options{
		Skills: l.absAll(l.flags.skills), NoSkills: l.flags.noSkills,
		Templates: l.absAll(l.flags.templates), NoTemplates: l.flags.noTemplates,
		Themes: l.absAll(l.flags.themes), NoThemes: l.flags.noThemes,
		Extensions: l.extensionSources(), NoExtensions: l.flags.noExtensions,
		NoInstructions: l.flags.noContextFiles,
	}
}
