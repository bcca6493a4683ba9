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
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "studio",
		Short: "Chat, browse sessions and change settings in a browser",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return p.runStudio(cmd.Context(), port, !noOpen) },
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `port` of 127.0.0.1 instead of a free one")
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "print the link, and open no browser")
	return cmd
}

func (p *process) runStudio(ctx context.Context, port uint16, open bool) (err error) {
	pages, err := web.Pages()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return err
	}
	s, token := studio.New(p.studioHome(new(flags))), rand.Text()
	defer func() {
		if err := s.Close(); err != nil {
			p.warn(err.Error()) // a signal ends Studio, and its status hides any other error
		}
	}()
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

func (p *process) studioHome(f *flags) home.Home {
	services, store := p.services(nil), p.store(f)
	return home.Home{
		Version: version, Env: p.env, AgentDir: p.agentDir(), WorkDir: p.workDir, Models: p.models, HTTP: p.http,
		Plugins: p.manifest(f), Sessions: store,
		Start: func(s *session.Session) home.Engine {
			services := services
			services.Plugins = p.manifest(f) // a plugin may keep state for its tree of agents
			e := engine.New(services, engine.Options{Store: &store, AsksTrust: true}, s)
			conn := e.Connect(true)
			e.Start()
			return home.Engine{Conn: conn, Close: e.Close}
		},
	}
}
