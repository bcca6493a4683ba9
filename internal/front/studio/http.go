package studio

import (
	"context"
	"crypto/subtle"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"archimedes/internal/sys/calls"
)

// A page offers two subprotocols, this and its token, since a browser sets no other header on a WebSocket.
// A cookie would also go to every other port of the machine.
const subprotocol = "archimedes"

// writePatience is how long a page may take nothing. It is then cut off, and starts over when it wakes.
const writePatience = time.Minute

// Diagrams and formulas are laid out with inline styles. Those can fetch nothing.
// The workers that colour code and draw diagrams start from blobs, as they must in VS Code, and inherit this policy.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; font-src 'self'; " +
	"worker-src blob:; img-src 'self' data: blob:; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Handler serves the app from pages, where each file is gzipped, and its calls to whoever has the token.
// The app's files hold nothing of the user's.
func (s *Studio) Handler(pages fs.FS, token string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) { servePage(w, r, pages) })
	mux.HandleFunc("GET /socket", func(w http.ResponseWriter, r *http.Request) { s.serveSocket(w, r, token) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		// Any port will do, since SSH may forward another. Any other name is a site that has rebound its address.
		switch host, origin := (&url.URL{Host: r.Host}).Hostname(), r.Header.Get("Origin"); {
		case !slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, host):
			http.Error(w, "Studio answers only at 127.0.0.1 and localhost", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "Studio answers only its own pages", http.StatusForbidden)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

func servePage(w http.ResponseWriter, r *http.Request, pages fs.FS) {
	name, caching := r.URL.Path[1:], "max-age=31536000, immutable" // an asset's name holds its hash
	if name == "" {
		name, caching = "index.html", "no-store"
	}
	file, err := fs.ReadFile(pages, name+".gz")
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
	w.Header().Set("Content-Encoding", "gzip")
	w.Header().Set("Cache-Control", caching)
	_, _ = w.Write(file)
}

func (s *Studio) serveSocket(w http.ResponseWriter, r *http.Request, token string) {
	offered := strings.TrimSpace(strings.TrimPrefix(r.Header.Get("Sec-WebSocket-Protocol"), subprotocol+","))
	if subtle.ConstantTimeCompare([]byte(offered), []byte(token)) != 1 {
		http.Error(w, "the token is missing or wrong", http.StatusUnauthorized)
		return
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{subprotocol}})
	if err != nil {
		return // Accept has answered
	}
	defer conn.CloseNow() //nolint:errcheck // The page is gone either way.
	conn.SetReadLimit(calls.MaxMessageSize)
	_ = s.Methods.Serve(r.Context(), socket{conn})
}

type socket struct{ conn *websocket.Conn }

func (s socket) Read(ctx context.Context) ([]byte, error) {
	_, message, err := s.conn.Read(ctx)
	return message, err
}

func (s socket) Write(ctx context.Context, message []byte) error {
	ctx, cancel := context.WithTimeout(ctx, writePatience)
	defer cancel()
	return s.conn.Write(ctx, websocket.MessageText, message)
}
