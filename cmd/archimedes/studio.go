package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"archimedes/internal/front/studio"
	"archimedes/internal/front/studio/home"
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

func (p *process) runStudio(ctx context.Context, port uint16, _ bool) error {
	pages, err := web.Pages()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return err
	}
	registry := p.openModels()
	s := studio.New(home.Home{
		Version: version, Env: p.env, AgentDir: p.agentDir(), WorkDir: p.workDir, Models: registry, HTTP: p.http,
		Plugins: p.manifest(new(flags)),
	})
	token := rand.Text()
	server := &http.Server{Handler: s.Handler(pages, token), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	fmt.Fprintf(p.stdout, "http://%s/#token=%s\n", listener.Addr(), token)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
