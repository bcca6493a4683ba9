package chats

import (
	"cmp"
	"context"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/agent/resources"
	"archimedes/internal/store/session"
	"archimedes/protocol"
)

const (
	listGap = 150 * time.Millisecond
	// pollEvery is how often a list looks for what other processes have done.
	pollEvery = 5 * time.Second
	maxTitle  = 200
)

// Activity is what a session is doing.
type Activity string

// A session that is Stored is not open in this process. One that is Asking waits for the person.
const (
	Stored  Activity = "stored"
	Idle    Activity = "idle"
	Running Activity = "running"
	Asking  Activity = "asking"
)

// Query asks for the latest sessions that have all the words of Search.
type Query struct {
	Search string `json:"search"`
	Limit  int    `json:"limit"`
}

// List is the answer to a Query.
type List struct {
	Workspace string   `json:"workspace"`
	Sessions  []Listed `json:"sessions"`
	More      bool     `json:"more"`
}

// Listed is a session, or the draft of its first message.
type Listed struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Modified is in Unix milliseconds.
	Modified int64    `json:"modified"`
	Activity Activity `json:"activity"`
	Unsent   bool     `json:"unsent,omitzero"`
	// Unread says that its work ended while no page showed it.
	Unread bool  `json:"unread,omitzero"`
	Fork   *Fork `json:"fork,omitzero"`
}

// Fork tells a copy from its original, whose title it shares at first.
type Fork struct {
	// Of is the original's title, and Turn the first prompt, sent or not, that only the copy has.
	Of   string `json:"of"`
	Turn string `json:"turn"`
}

// outline is from memory, since the file of a running session changes all the time.
func (c *chat) outline() (session.Outline, Activity) {
	c.mu.Lock()
	defer c.mu.Unlock()
	prompts := slices.Collect(c.known.transcript.Prompts)
	return session.Outline{Name: c.known.agent.State.SessionName, Prompts: prompts}, c.known.activity()
}

func (cs *Chats) watchList(ctx context.Context, query Query, send func(List) error) error {
	poll := time.AfterFunc(pollEvery, cs.listed.Announce)
	defer poll.Stop()
	var sent List
	return cs.listed.Follow(ctx, listGap, func() error {
		defer poll.Reset(pollEvery)
		if list := cs.list(ctx, query); !reflect.DeepEqual(list, sent) {
			sent = list
			return send(list)
		}
		return nil
	})
}

func (cs *Chats) list(ctx context.Context, query Query) List {
	list, words := List{Workspace: cs.home.WorkDir}, strings.Fields(strings.ToLower(query.Search))
	consider := func(entry Listed, outline session.Outline) {
		if matches(words, entry.ID, outline) {
			entry.Title = title(outline)
			list.Sessions = append(list.Sessions, entry)
		}
	}
	unsent, unread := cs.drafts.All(), cs.unread.all()
	for file := range cs.home.Sessions.Recent(cs.home.WorkDir) {
		draft := unsent[file.Header.ID]
		delete(unsent, file.Header.ID)
		if ctx.Err() != nil || len(list.Sessions) > query.Limit && len(unsent) == 0 {
			break
		} else if len(list.Sessions) <= query.Limit {
			entry := Listed{ID: file.Header.ID, Modified: file.Modified.UnixMilli(), Activity: Stored}
			var outline session.Outline
			if c := cs.running(entry.ID); c != nil {
				outline, entry.Activity = c.outline()
			}
			if len(outline.Prompts) == 0 {
				outline = cs.outlines.of(file)
			}
			entry.Unread = unread[entry.ID]
			entry.Fork = cs.outlines.forkOf(file, outline, draft.Text)
			consider(entry, outline)
		}
	}
	for id, draft := range unsent {
		consider(Listed{ID: id, Modified: draft.Modified.UnixMilli(), Activity: Stored, Unsent: true},
			session.Outline{Prompts: []string{draft.Text}})
	}
	slices.SortStableFunc(list.Sessions, func(a, b Listed) int { return cmp.Compare(b.Modified, a.Modified) })
	list.More = len(list.Sessions) > query.Limit
	if list.More {
		list.Sessions = list.Sessions[:max(query.Limit, 0)]
	}
	return list
}

func matches(words []string, id string, outline session.Outline) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(strings.Join(append([]string{outline.Name}, outline.Prompts...), "\n"))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) && word != id })
}

func title(outline session.Outline) string {
	text := resources.AsTyped(cmp.Or(append([]string{outline.Name}, outline.Prompts...)...))
	return strings.Join(strings.Fields(strings.ToValidUTF8(text[:min(len(text), maxTitle)], "")), " ")
}

// outlines spares a list from reading the files that have not changed.
type outlines struct{ byPath sync.Map }

type outlined struct {
	modified time.Time
	size     int64
	session.Outline
}

func (o *outlines) of(file session.File) session.Outline {
	known, _ := o.byPath.Load(file.Path)
	if known, ok := known.(outlined); ok && known.modified.Equal(file.Modified) && known.size == file.Size {
		return known.Outline
	}
	outline := file.Outline()
	o.byPath.Store(file.Path, outlined{file.Modified, file.Size, outline})
	return outline
}

// forkOf returns nil for a session that is no copy, or whose original is gone.
func (o *outlines) forkOf(file session.File, own session.Outline, draft string) *Fork {
	if file.Header.ParentSession == "" {
		return nil
	}
	info, err := os.Stat(file.Header.ParentSession)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	original := o.of(session.File{Path: file.Header.ParentSession, Modified: info.ModTime(), Size: info.Size()})
	turn := draft
	isOwn := func(prompt string) bool { return !slices.Contains(original.Prompts, prompt) }
	if at := slices.IndexFunc(own.Prompts, isOwn); at >= 0 {
		turn = own.Prompts[at]
	}
	return &Fork{Of: title(original), Turn: title(session.Outline{Prompts: []string{turn}})}
}

func (cs *Chats) rename(ctx context.Context, id, name string) error {
	cs.opening.Lock()
	defer cs.opening.Unlock()
	if c := cs.running(id); c != nil {
		_, err := c.do(ctx, &protocol.SetSessionName{Name: name})
		return forPage(err)
	}
	entry, err := session.NameEntry(name)
	if err != nil {
		return err
	}
	file, stored := cs.stored(id)
	if !stored {
		return session.ErrNotFound
	}
	defer cs.listed.Announce()
	return file.Append(entry)
}
