package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/cli/browser"
	"github.com/spf13/cobra"

	"archimedes/internal/engine"
	"archimedes/internal/front/studio"
	"archimedes/internal/front/studio/home"
	"archimedes/internal/session"
	"archimedes/web"
)

func newStudioCommand(p *process) *cobra.Command {
	var port uint16
	var noOpen, stdio bool
	cmd := &cobra.Command{
		Use:     "studio [-- agent flags]",
		Short:   "Chat, browse sessions and change settings in a browser",
		Example: "  archimedes studio -- --model sonnet --permission plan",
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := p.studioHome(args)
			if err != nil {
				return err
			}
			s := studio.New(h)
			defer func() {
				if err := s.Close(); err != nil {
					p.warn(err.Error()) // a signal ends Studio, and its status hides any other error
				}
			}()
			if stdio {
				return s.ServeStreams(cmd.Context(), p.stdin, p.stdout)
			}
			return p.serveBrowser(cmd.Context(), s, port, !noOpen)
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `port` of 127.0.0.1 instead of a free one")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "print the link, and open no browser")
	cmd.Flags().BoolVar(&stdio, "stdio", false, "serve an editor's pages on stdin and stdout instead")
	return cmd
}

func (p *process) serveBrowser(ctx context.Context, s *studio.Studio, port uint16, open bool) error {
	pages, err := web.Pages()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return err
	}
	token := rand.Text()
	server := &http.Server{
		Handler: s.Handler(pages, token), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx }, // Close alone leaves WebSockets open
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })

	link := fmt.Sprintf("http://%s/#token=%s", listener.Addr(), token)
	fmt.Fprintf(p.stdout, "Studio is at %s\nWhoever has this link can run commands as you. Ctrl+C stops all its sessions.\n", link)
	if open {
		launcher, err := studio.Launcher(link)
		if err != nil {
			return err
		}
		defer os.RemoveAll(filepath.Dir(launcher))
		go func() { _ = browser.OpenFile(launcher) }() // without a browser, there is the link
	}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// chatFlags reads the flags of every chat. Those that choose a session or a front end mean nothing to one.
func chatFlags(args []string) (*flags, error) {
	f, cmd := new(flags), new(cobra.Command)
	f.declare(cmd)
	if err := cmd.ParseFlags(normalizeArgs(cmd, args)); err != nil {
		return nil, err
	}
	if words := cmd.Flags().Args(); len(words) > 0 {
		return nil, fmt.Errorf("studio takes only flags, not %q", words[0])
	}
	if f.noSession {
		return nil, errors.New("studio saves every chat, and cannot take --no-session")
	}
	return f, f.check(cmd)
}

func (p *process) studioHome(args []string) (home.Home, error) {
	f, err := chatFlags(args)
	if err != nil {
		return home.Home{}, err
	}
	p.adopt(f)
	opts, err := p.engineOptions(f)
	services, store := p.services(p.plugins(f)), p.store(f)
	opts.Store, opts.AsksTrust = &store, true
	return home.Home{
		Version: version, Env: p.env, AgentDir: p.agentDir(), WorkDir: p.workDir, Models: p.models, HTTP: p.http,
		Plugins: p.manifest(f), Sessions: store,
		Start: func(s *session.Session) home.Engine {
			services := services
			services.Plugins = f.narrow(p.manifest(f)) // a plugin may keep state for its tree of agents
			e := engine.New(services, opts, s)
			conn := e.Connect(true)
			e.Start()
			return home.Engine{Conn: conn, Close: e.Close}
		},
	}, err
}
