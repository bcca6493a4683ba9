// Package scripted is a model server that plays prepared replies. It speaks every wire API on loopback, and refuses
// the requests that real providers refuse. It shares no code with the clients, so that it can judge them.
package scripted

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Server is a running model server. It is safe for concurrent use.
type Server struct {
	url  string
	http *http.Server

	mu         sync.Mutex
	main, side []Step
	respond    func(Request) Step
	usage      *Usage
	requests   []Request
	rejections []string
	serial     int
}

// dialect is one wire API as its provider speaks it.
type dialect interface {
	// parse fills in what the request's body says, or returns why a provider would refuse it.
	parse(*Request) error
	// failure is the body of an error response.
	failure(status int, message string) object
	overflow() object
	// content streams a reply up to its last block; finish or streamError follows.
	content(*reply)
	finish(*reply)
	streamError(*reply)
	ping(*reply)
}

// Start listens on a free loopback port. It panics if there is none.
func Start() *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	s := &Server{
		url:     "http://" + listener.Addr().String(),
		respond: func(Request) Step { return Step{Text: "done"} },
	}
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve)}
	go s.http.Serve(listener) //nolint:errcheck // It returns only when Close ends it.
	return s
}

// Close stops the server and breaks off the replies in flight.
func (s *Server) Close() { s.http.Close() }

// Play queues replies for requests that declare tools.
func (s *Server) Play(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.main = append(s.main, steps...)
}

// PlaySide queues replies for requests without tools, such as those for titles and summaries.
func (s *Server) PlaySide(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.side = append(s.side, steps...)
}

// Respond sets what answers when a request's queue is empty; at first that is the text "done". Requests that
// arrive together call it concurrently.
func (s *Server) Respond(respond func(Request) Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.respond = respond
}

// Charge sets the usage of every reply whose step has none, so that totals do not follow the size of the requests.
func (s *Server) Charge(usage Usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usage = &usage
}

// Requests returns the valid requests so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Forget drops the valid requests so far, which a long run has no room for.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = nil
}

// Rejections says why each invalid request was refused. Such a request takes no step from a queue.
func (s *Server) Rejections() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rejections)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		// Pi tries a WebSocket before it posts to the Codex API, which is no fault.
		http.Error(w, "use POST", http.StatusMethodNotAllowed)
		return
	}
	at, model := route(r)
	if at == nil {
		s.reject("no API at " + r.URL.RequestURI())
		http.NotFound(w, r)
		return
	}
	speech, req := at.speak(), Request{API: at.api, Model: model, URL: new(*r.URL), Header: r.Header, endpoint: at}
	req.URL.Host = r.Host
	var err error
	req.Body, err = io.ReadAll(r.Body)
	if err != nil {
		return // The client left.
	}
	if err := validate(speech, &req); err != nil {
		s.reject(fmt.Sprintf("%s: %v", req.API, err))
		status := http.StatusBadRequest
		if errors.Is(err, errNoCredentials) {
			status = http.StatusUnauthorized
		}
		fail(w, status, encode(speech.failure(status, err.Error())))
		return
	}
	req.setBriefsAside()
	step, serial := s.accept(req)
	maps.Copy(w.Header(), step.Header)
	switch {
	case step.Overflow:
		fail(w, http.StatusBadRequest, encode(speech.overflow()))
	case step.Status != 0:
		fail(w, step.Status, step.Body)
	default:
		newReply(w, &req, step, serial).play(r.Context(), speech)
	}
}

func validate(speech dialect, req *Request) error {
	if req.Header.Get(req.endpoint.keyHeader) == "" && !req.hasBearer() {
		return errNoCredentials
	}
	if !utf8.Valid(req.Body) {
		return errors.New("the body is not valid UTF-8")
	}
	if err := speech.parse(req); err != nil {
		return err
	}
	return req.check()
}

func (s *Server) reject(reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rejections = append(s.rejections, reason)
}

// accept records a request, and returns its step and a serial from which to make the ids of the reply.
func (s *Server) accept(req Request) (Step, string) {
	s.mu.Lock()
	s.requests = append(s.requests, req)
	var serial string
	// The conversation may hold the ids of an earlier server.
	for serial == "" || bytes.Contains(req.Body, []byte(serial)) {
		s.serial++
		serial = fmt.Sprintf("s%06d", s.serial)
	}
	queue, respond := &s.main, s.respond
	if len(req.Tools) == 0 {
		queue = &s.side
	}
	if len(*queue) > 0 {
		step := (*queue)[0]
		*queue = (*queue)[1:]
		respond = func(Request) Step { return step }
	}
	usage := s.usage
	s.mu.Unlock()
	step := respond(req)
	step.Usage = cmp.Or(step.Usage, usage)
	return step, serial
}

func fail(w http.ResponseWriter, status int, body string) {
	if strings.HasPrefix(body, "{") {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}
