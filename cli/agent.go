package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"archimedes/internal/agent/engine"
	"archimedes/internal/agent/resources"
	"archimedes/internal/agent/selection"
	"archimedes/internal/front/print"
	"archimedes/internal/front/rpc"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// runAgent starts an engine and serves it to the front end that the flags ask for.
func (p *process) runAgent(ctx context.Context, f *flags, args []string) error {
	if p.interactive(f) {
		return p.runTerminal(ctx, f, args)
	}
	prompts, err := p.prompts(ctx, f, args)
	if err != nil {
		return err
	}
	if len(prompts) == 0 && f.mode != "rpc" {
		return errors.New(`there is no prompt: try archimedes -p "Explain this project", or see archimedes --help`)
	}
	agent, err := p.startAgent(ctx, f, p.plugins(f))
	if err != nil {
		return err
	}
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	context.AfterFunc(ctx, func() { _ = agent.close() })

	switch f.mode {
	case "rpc":
		err = (&rpc.Server{Conn: agent.conn, In: p.stdin, Out: p.stdout, Errors: p.stderr, Quit: quit}).Serve()
	case "json":
		_, err = fmt.Fprintf(p.stdout, "%s\n", jsonx.MustMarshal(agent.header))
		err = cmp.Or(err, (&print.Runner{Conn: agent.conn, Out: p.stdout, Errors: p.stderr, Events: true}).Run(prompts))
	default:
		err = (&print.Runner{Conn: agent.conn, Out: p.stdout, Errors: p.stderr, Terminal: isTerminal(p.stdout)}).Run(prompts)
	}
	return errors.Join(err, agent.close())
}

// agent is a running engine, as the command line holds it.
type agent struct {
	conn   protocol.Conn
	header session.Header
	store  session.Store
	// close may be called more than once.
	close func() error
}

func (p *process) startAgent(ctx context.Context, f *flags, plugins plugin.Manifest) (*agent, error) {
	opts, err := p.engineOptions(f)
	if err != nil {
		return nil, err
	}
	store := p.store(f)
	p.SweepLater(store)
	if !f.noSession {
		opts.Store = &store
	}
	s, err := p.openSession(ctx, f, store)
	if err != nil {
		return nil, err
	}
	if entry, err := session.NameEntry(f.name); err == nil {
		_ = s.Append(entry) // the engine saves it with its next entry, or says why not
	}

	services := p.services(plugins)
	if p.interactive(f) {
		services.SignIn = bySlashCommand
	}
	conn, stop := startEngine(services, opts, s, f.mode == "rpc" || p.interactive(f))
	return &agent{conn: conn, header: s.Header(), store: store, close: sync.OnceValue(stop)}, nil
}

// startEngine connects first, so that the client misses nothing.
func startEngine(services engine.Services, opts engine.Options, s *session.Session, attended bool) (_ protocol.Conn, stop func() error) {
	e := engine.New(services, opts, s)
	conn := e.Connect(attended)
	e.Start()
	return conn, e.Close
}

func (p *process) services(plugins plugin.Manifest) engine.Services {
	return p.Services(plugins, p.openLog())
}

func bySlashCommand(provider string) string { return "use /login " + provider }

func (p *process) engineOptions(f *flags) (opts engine.Options, err error) {
	picked, err := p.pickModel(f)
	if err != nil {
		// The cause may be a models.json that did not load.
		return opts, errors.Join(append([]error{err}, p.Models().Problems()...)...)
	}
	opts = engine.Options{
		Models: selection.Options{
			Model: picked.Model, Warning: picked.Warning, Thinking: cmp.Or(llm.Level(f.thinking), picked.Thinking), Scope: f.scope,
		},
		Tools:     f.tools,
		Resources: resources.Options{NoSkills: f.noSkills, NoTemplates: f.noTemplates, NoInstructions: f.noContextFiles, NoThemes: f.noThemes},
		AsksTrust: p.interactive(f), Trust: f.trust(),
	}
	opts.Tools.Exclude = slices.Concat(opts.Tools.Exclude, p.editor.disabledTools)
	opts.Resources.Skills, opts.Resources.Templates, opts.Resources.Themes = p.absAll(f.skills), p.absAll(f.templates), p.absAll(f.themes)
	for _, value := range f.appendSystemPrompt {
		text, err := p.textOrFile(value)
		if err != nil {
			return opts, err
		}
		opts.Resources.Append = append(opts.Resources.Append, text)
	}
	opts.Resources.System, err = p.textOrFile(f.systemPrompt)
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

func (p *process) pickModel(f *flags) (models.Choice, error) {
	switch {
	case f.apiKey != "" && f.model == "":
		return p.Models().ResolveWithKey("", f.scope[0], f.apiKey)
	case f.apiKey != "":
		return p.Models().ResolveWithKey(f.provider, f.model, f.apiKey)
	case f.model != "":
		return p.Models().Resolve(f.provider, f.model)
	}
	return models.Choice{}, nil
}

func (p *process) textOrFile(value string) (string, error) {
	if info, err := os.Stat(p.Abs(value)); value != "" && err == nil && !info.IsDir() {
		return resources.ReadText(p.Abs(value))
	}
	return value, nil
}
