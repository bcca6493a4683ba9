package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/tasks"
)

func (p *process) store(f *flags) session.Store {
	return p.Sessions(p.WorkDir, f.sessionDir, f.trust())
}

func (p *process) openSession(ctx context.Context, f *flags, store session.Store) (*session.Session, error) {
	spec := session.Spec{WorkDir: p.WorkDir, ID: f.sessionID}
	if !f.noSession {
		spec.Dir = store.DirFor(p.WorkDir)
	}
	path, err := p.sessionToContinue(ctx, f, store)
	switch {
	case err != nil:
		return nil, err
	case f.fork != "" && path != "":
		return nil, fmt.Errorf("a session with the id %s exists already", f.sessionID)
	case f.fork != "":
		if path, _, err = p.findSession(store, f.fork); err != nil {
			return nil, err
		}
		return forkSession(path, spec)
	case path == "":
		return session.New(spec), nil
	}

	s, err := session.Resume(path, p.WorkDir, !f.noSession)
	if errors.Is(err, session.ErrInUse) && f.sessionID == "" {
		header, _ := session.ReadHeader(path)
		spec.WorkDir = cmp.Or(header.WorkDir, p.WorkDir)
		spec.Dir = store.DirFor(spec.WorkDir)
		p.warn("the session is open in another process, so this one continues a copy of it")
		return forkSession(path, spec)
	}
	if !f.noSession && (errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)) {
		err = fmt.Errorf("%w; add --no-session to go on without saving", err)
	}
	return s, err
}

// sessionToContinue returns "" if the flags name no stored session.
func (p *process) sessionToContinue(ctx context.Context, f *flags, store session.Store) (string, error) {
	switch {
	case f.session != "":
		path, elsewhere, err := p.findSession(store, f.session)
		if _, gone := os.Stat(elsewhere); elsewhere != "" && gone != nil {
			err = fmt.Errorf("%w: %s; continue it here with --fork %s", session.ErrNoWorkDir, elsewhere, f.session)
		} else if elsewhere != "" {
			err = fmt.Errorf("that session belongs to %s: run it there, or copy it here with --fork %s", elsewhere, f.session)
		}
		return path, err
	case f.resume && !p.interactive(f):
		return tasks.Await(ctx, func() (string, error) { return p.pickSession(store) })
	case f.continues || f.sessionID != "":
		for file := range store.Recent(p.WorkDir) {
			if f.continues || file.Header.ID == f.sessionID {
				return file.Path, nil
			}
		}
	}
	if f.continues {
		p.pointToStranded(store)
	}
	return "", nil
}

// pointToStranded is for a person who has renamed their project, and would take its sessions for lost.
func (p *process) pointToStranded(store session.Store) {
	if file, found := store.Stranded(p.WorkDir); found {
		p.warn(fmt.Sprintf("this directory has no session, so a new one starts; if it was %s before, "+
			"continue that one's last session with --fork %s", file.Header.WorkDir, file.Header.ID))
	}
}

// findSession takes a path or the start of an id. If the id is another project's, it names that project too.
func (p *process) findSession(store session.Store, reference string) (path, elsewhere string, err error) {
	if strings.ContainsAny(reference, `/\`) || strings.HasSuffix(reference, ".jsonl") {
		return p.Abs(reference), "", nil
	}
	file, err := store.Find(p.WorkDir, reference)
	if !errors.Is(err, session.ErrNotFound) {
		return file.Path, "", err
	}
	file, err = store.Find("", reference)
	return file.Path, file.Header.WorkDir, err
}

func forkSession(path string, spec session.Spec) (*session.Session, error) {
	source, err := session.Read(path)
	if err != nil {
		return nil, err
	}
	spec.Parent = path
	return source.Copy(spec)
}
