package pi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"reflect"
	"sync"
	"sync/atomic"

	"archimedes/internal/agent/engine"
	"archimedes/internal/agent/manifest"
	"archimedes/internal/bridge/pi/guest"
	"archimedes/internal/front/rpc"
	"archimedes/internal/front/tui"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/llm"
	"archimedes/protocol"
)

// Setup is what the program gives the plugins of one session of Pi's.
type Setup struct {
	Services engine.Services
	Options  engine.Options
	Home     ui.Home
	Version  string
	// Studio is the socket of the Studio that drives this Pi, or "".
	Studio string
}

// child is the adapter's other half.
type child struct {
	*line
	mirror  *session.Session
	models  modelProxy
	guest   *guest.Guest
	plugins manifest.List
	// conn has what plugins display. Where Pi is all that the person has, it has their questions too.
	conn protocol.Conn
	// terminal is nil unless Pi has one.
	terminal *terminal
	// studio is nil unless Studio drives this Pi.
	studio   net.Conn
	caughtUp waits[struct{}]
	moves    waits[Moved]
	// arriving and leaving are the reasons for the session's start and end.
	arriving string
	leaving  atomic.Pointer[string]

	offering sync.Mutex
	offered  guest.Offer
}

// Serve runs the plugins for the adapter until its input ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, prepare func(Start) (Setup, error)) error {
	c := &child{line: &line{outbox: outbox{out: out}, in: scanLines(in)}}
	var start Start
	if !c.in.Scan() || jsonx.Unmarshal(c.in.Bytes(), &start) != nil {
		return errors.New("this command is for the Archimedes package of Pi to run")
	}
	ctx, c.hangUp = context.WithCancelCause(ctx)
	defer c.hangUp(nil)
	setup, err := prepare(start)
	if err != nil {
		return err
	}
	if err := c.open(ctx, start, setup); err != nil {
		return err
	}
	go func() { _ = c.methods().Serve(ctx, c.line) }() // it waits for calls that end only with the plugins
	<-ctx.Done()
	cause := context.Cause(ctx)
	if errors.Is(cause, io.EOF) {
		cause = nil
	}
	return errors.Join(cause, c.guest.CloseFor(*cmp.Or(c.leaving.Load(), new("quit"))))
}

func (c *child) open(ctx context.Context, start Start, setup Setup) (err error) {
	c.mirror, err = session.Mirror(start.Header, start.SessionFile)
	if err != nil {
		return err
	}
	c.hear = c.take
	c.arriving = start.Reason
	c.models.line, c.models.registry, c.models.own = c.line, setup.Services.Models, setup.Services.Client
	setup.Services.Client = &c.models
	c.guest = guest.New(setup.Services, setup.Options, c.mirror, c)
	c.conn = c.guest.Connect(start.Mode == "rpc" && setup.Studio == "")
	go c.display(start.Mode)

	if start.Mode == "tui" {
		c.terminal = &terminal{line: c.line}
		opts := tui.Options{Conn: c.guest.Connect(true), Home: setup.Home, Version: setup.Version}
		c.terminal.Guest = tui.NewGuest(ctx, opts, c.terminal, c.terminal.show)
	}
	c.plugins = setup.Home.Plugins
	if setup.Studio != "" {
		c.studio, err = new(net.Dialer).DialContext(ctx, "unix", setup.Studio)
		if err != nil {
			return fmt.Errorf("reach Studio: %w", err)
		}
	}
	return nil
}

// begin sets the plugins up, once the news has said what they find.
func (c *child) begin() {
	var studio *rpc.Server
	if c.studio != nil {
		conn := c.guest.Connect(true)
		studio = &rpc.Server{Conn: conn, In: c.studio, Out: c.studio, Errors: io.Discard, Quit: func() {
			conn.Close()
			c.order(Order{Quit: true})
		}}
	}
	c.guest.StartFor(c.arriving)
	if studio != nil {
		go func() { _ = studio.Serve() }() // it has called Quit if it fails
	}
	c.reportMode(c.guest.Connect(false))
	if c.terminal != nil {
		c.terminal.Start()
	}
	c.offer()
}

// offer tells the adapter what has changed of the plugins' tools and commands.
func (c *child) offer() {
	c.offering.Lock()
	defer c.offering.Unlock()
	if offer := c.guest.Offer(); !reflect.DeepEqual(offer, c.offered) {
		c.offered = offer
		c.order(Order{Offer: &offer})
	}
}

// display leaves a terminal's widgets to the scene.
func (c *child) display(mode string) {
	for records := c.conn.Receive(); records != nil; records = c.conn.Receive() {
		for _, record := range records {
			switch record := record.(type) {
			case *protocol.UIRequest:
				if record.Method != "setWidget" || mode != "tui" {
					c.order(Order{UI: record})
				}
			case *protocol.Warning:
				c.notify(protocol.SeverityWarning, record.Message)
			case *protocol.PluginError:
				c.notify(protocol.SeverityError, record.Error)
			}
		}
	}
}

func (l *line) notify(severity protocol.Severity, message string) {
	l.order(Order{UI: &protocol.UIRequest{Method: "notify", NotifyType: severity, Message: new(term.Plain(message))}})
}

func (c *child) take(news News) {
	for _, entry := range c.mirror.Learn(news.Entries) {
		if entry.Usage != nil || entry.Message != nil && entry.Message.Usage != nil {
			defer c.guest.Hear(new(protocol.Charged)) // so that clients get the totals
		}
	}
	if news.Leaf != nil {
		leaf, _ := c.mirror.Entry(*news.Leaf) // "" has none
		c.mirror.MoveTo(leaf)
	}
	c.caughtUp.tell(news.CaughtUp, struct{}{})
	if news.Catalog != nil {
		c.models.registry.SetProxy(news.Catalog.Models, news.Catalog.Altered)
	}
	if news.Choice != nil {
		c.guest.Follow(news.Choice.Model, news.Choice.Thinking, news.Choice.Withheld)
		c.guest.Calls.SetForeignShell(news.Choice.ForeignShell)
	}
	if event := protocol.ParseEvent(news.Event); event != nil {
		c.guest.Hear(event)
	}
	if news.Moved != nil {
		c.moves.tell(news.Moved.ID, *news.Moved)
	}
	if news.Answer != nil {
		c.conn.Send(news.Answer.ID, &news.Answer.Response)
	}
	if news.Leaving != "" {
		c.leaving.Store(&news.Leaving)
	}
	if news.Streamed != nil {
		c.models.replies.tell(news.Streamed.ID, *news.Streamed)
	}
	if c.terminal != nil {
		c.terminal.take(news)
	}
}

// Keep implements guest.Pi.
func (c *child) Keep(entry *session.Entry) { c.order(Order{Keep: entry}) }

// Deliver implements guest.Pi.
func (c *child) Deliver(message *llm.Message, as protocol.Delivery) {
	c.order(Order{Deliver: &Delivery{message, as}})
}

// CatchUp implements guest.Pi.
func (c *child) CatchUp(ctx context.Context) {
	id, w := c.caughtUp.open()
	defer c.caughtUp.close(id)
	c.order(Order{CatchUp: id})
	w.next(ctx.Done())
}

// Navigate implements guest.Pi.
func (c *child) Navigate(ctx context.Context, entryID string) (protocol.Switched, error) {
	id, w := c.moves.open()
	defer c.moves.close(id)
	c.order(Order{Move: &Move{id, entryID}})
	answers := w.next(ctx.Done())
	switch {
	case answers == nil:
		return protocol.Switched{}, ctx.Err()
	case answers[0].Error != "":
		return protocol.Switched{}, errors.New(answers[0].Error)
	}
	return protocol.Switched{Cancelled: answers[0].Cancelled}, nil
}

// Changed implements guest.Pi.
func (c *child) Changed() { go c.offer() }
