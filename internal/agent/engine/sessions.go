package engine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"archimedes/internal/store/config"
	"archimedes/internal/store/export"
	"archimedes/internal/store/safefile"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

// switchSession stops all work and moves to the session that open returns. If open fails, the engine stays.
func (e *Engine) switchSession(open func(now snapshot) (*session.Session, error)) (protocol.Switched, error) {
	e.claim()
	defer e.release()
	next, err := open(e.now())
	if err != nil {
		return protocol.Switched{}, err
	}
	if work := e.backgroundWork(); work != "" {
		e.warn("the " + work + " of the session that you left are stopped")
	}
	if err := e.leave().Close(); err != nil {
		e.warn(err.Error())
	}
	e.emit(&protocol.BranchLoaded{Entries: session.Branch(next.Leaf())})
	e.enter(newStay(newVisit(next)), false)
	e.pushWorkspace(e.emit)
	return protocol.Switched{}, nil
}

func (now snapshot) spec(parent string) session.Spec {
	spec := session.Spec{WorkDir: now.workDir, Parent: parent}
	if now.opts.Store != nil {
		spec.Dir = now.opts.Store.DirFor(now.workDir)
	}
	return spec
}

func (e *Engine) newSession(parent string) (protocol.Switched, error) {
	return e.switchSession(func(now snapshot) (*session.Session, error) { return session.New(now.spec(parent)), nil })
}

func (e *Engine) resume(path string) (protocol.Switched, error) {
	now := e.now()
	if path == "" {
		return protocol.Switched{}, errors.New("sessionPath is required")
	}
	path = e.services.Env.Abs(now.workDir, path)
	if current := now.session.Path(); current != "" && safefile.RealPath(path) == safefile.RealPath(current) {
		return protocol.Switched{}, nil
	}
	if _, err := os.Stat(path); err != nil {
		return protocol.Switched{}, err
	}
	return e.switchSession(func(snapshot) (*session.Session, error) {
		return session.Resume(path, now.workDir, now.opts.Store != nil)
	})
}

func (e *Engine) fork(entryID string) (protocol.Switched, error) {
	entry, err := e.now().session.Entry(entryID)
	if err != nil {
		return protocol.Switched{}, err
	}
	if !entry.Is(llm.RoleUser) {
		return protocol.Switched{}, fmt.Errorf("entry %q is not a user message", entryID)
	}
	switched, err := e.switchSession(func(now snapshot) (*session.Session, error) {
		return now.session.Fork(now.spec(now.session.Path()), entry.Parent())
	})
	switched.Text = new(entry.Message.Content.Text())
	return switched, err
}

func (e *Engine) clone() (protocol.Switched, error) {
	if len(e.now().session.Context()) == 0 {
		return protocol.Switched{}, errors.New("there is nothing to clone: the session has no message yet")
	}
	return e.switchSession(func(now snapshot) (*session.Session, error) {
		return now.session.Fork(now.spec(now.session.Path()), now.session.Leaf())
	})
}

// reload starts a new stay in the same session. A decision about trust, if given, holds for this directory.
func (e *Engine) reload(trust config.Trust) error {
	if e.claimIdle() == nil {
		return errors.New("the agent is working: reload when it has settled")
	}
	defer e.release()
	if err := e.now().beforeReload(); err != nil {
		return err
	}
	old := e.endStay()
	if trust != config.Undecided {
		e.decided[old.workDir] = trust
	}
	e.services.Models.Reload()
	if e.lead == nil {
		e.report(e.services.Models.Problems())
	}
	// A project that is trusted before the first message has its say in the model.
	e.enter(newStay(old.visit), trust == config.Undecided || len(old.session.Context()) > 0)
	e.pushWorkspace(e.emit)
	return nil
}

// rename needs mu.
func (e *Engine) rename(name string) error {
	entry, err := session.NameEntry(name)
	if err == nil {
		e.append(entry)
		e.emit(&protocol.SessionInfoChanged{Name: entry.Name})
	}
	return err
}

func (e *Engine) setLabel(entryID, label string) error {
	_, err := e.now().session.Entry(entryID)
	if err == nil {
		e.lockAndAppend(&session.Entry{Link: session.Link{Kind: session.KindLabel}, TargetID: entryID, Label: strings.TrimSpace(label)})
	}
	return err
}

func (e *Engine) exportHTML(path string) (protocol.Exported, error) {
	now := e.now()
	path = e.services.Env.Abs(now.workDir, cmp.Or(path, export.DefaultName(now.session)))
	return protocol.Exported{Path: path}, export.HTML(now.session, path)
}

func (e *Engine) exportJSONL(path string) (exported protocol.Exported, err error) {
	now := e.now()
	exported.Path = e.services.Env.Abs(now.workDir, path)
	switch _, notSession := session.ReadHeader(exported.Path); {
	case path == "":
		return exported, errors.New("outputPath is required")
	case len(now.session.Context()) == 0:
		return exported, errors.New("there is nothing to export: the session has no message yet")
	case notSession == nil:
		return exported, fmt.Errorf("%s is a session, and is not overwritten", exported.Path)
	}
	branch, err := now.session.Fork(session.Spec{}, now.session.Leaf())
	if err != nil {
		return exported, err
	}
	text := append(jsonx.MustMarshal(new(now.session.Header())), '\n')
	for _, entry := range branch.Entries() {
		if text, err = jsonx.Append(text, entry); err != nil {
			return exported, err
		}
		text = append(text, '\n')
	}
	return exported, safefile.Write(exported.Path, text, safefile.Options{Mode: 0o600})
}
