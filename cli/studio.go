package cli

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

	"archimedes/internal/app"
	"archimedes/internal/front/studio"
	"archimedes/internal/front/studio/home"
	"archimedes/internal/store/session"
	"archimedes/web"
)

func newStudioCommand(p *process) *cobra.Command {
	var port uint16
	var noOpen, stdio bool
	var engineName string
	cmd := &cobra.Command{
		Use:     "studio [-- agent flags]",
		Short:   "Chat, browse sessions and change settings in a browser",
		Example: "  archimedes studio -- --model sonnet --permission plan",
		RunE: func(cmd *cobra.Command, args []string) error {
			h, err := p.studioHome(engineName, args)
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
	cmd.Flags().StringVar(&engineName, "engine", "", "run the chats on Pi: `program` is pi, or its path")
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
	fmt.Fprintf(p.stdout, "Studio is at %s\nWhoever has this link can run commands as you. "+
		"Ctrl+C stops all its sessions.\n", link)
	if open {
		launcher, err := studio.Launcher(link)
		if err != nil {
			return err
		}
		remove := func() { _ = os.RemoveAll(filepath.Dir(launcher)) }
		defer remove()
		time.AfterFunc(2*time.Minute, remove)          // agents that are already running could read the token in it
		go func() { _ = browser.OpenFile(launcher) }() // without a browser, there is the link
	}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (p *process) studioHome(engineName string, args []string) (home.Home, error) {
	if engineName != "" {
		return p.studioOnPi(engineName, args)
	}
	f, err := sessionFlags("studio", args)
	if err != nil {
		return home.Home{}, err
	}
	p.adopt(f)
	opts, err := p.with(f).engineOptions()
	services, h := p.services(p.with(f).plugins()), p.with(f).homeWithoutEngine()
	services.SignIn = func(string) string { return "open Models in the settings, or use /login" }
	opts.Store, opts.AsksTrust = new(h.Sessions), true
	h.Start = func(s *session.Session) (home.Engine, error) {
		services := services
		services.Plugins = f.narrow(p.with(f).manifest())
		conn, e := startEngine(services, opts, s, true)
		return home.Engine{Conn: conn, Close: e.Close}, nil
	}
	return h, err
}

func (l launcher) homeWithoutEngine() home.Home {
	registry, store := l.Models(), l.store()
	l.SweepLater(store)
	return home.Home{
		Version: app.Version, Env: l.Env, AgentDir: l.AgentDir(), WorkDir: l.WorkDir, Models: registry, HTTP: l.HTTP(),
		Plugins: l.manifest(), Sessions: store,
	}
}
