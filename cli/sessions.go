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

func (l launcher) store() session.Store {
	return l.Sessions(l.WorkDir, l.flags.sessionDir, l.flags.trust())
}

func (l launcher) openSession(
	ctx context.Context, store session.Store, opening func(path string),
) (*session.Session, error) {
	spec := session.Spec{WorkDir: l.WorkDir, ID: l.flags.sessionID}
	if !l.flags.noSession {
		spec.Dir = store.DirFor(l.WorkDir)
	}
	path, err := l.sessionToContinue(ctx, store)
	switch {
	case err != nil:
		return nil, err
	case l.flags.fork != "" && path != "":
		return nil, fmt.Errorf("a session with the id %s exists already", l.flags.sessionID)
	case l.flags.fork != "":
		path, _, err = l.findSession(store, l.flags.fork)
		if err != nil {
			return nil, err
		}
		return forkSession(path, spec)
	case path == "":
		return session.New(spec), nil
	}

	opening(path)
	s, err := session.Resume(path, l.WorkDir, !l.flags.noSession)
	if errors.Is(err, session.ErrInUse) && l.flags.sessionID == "" {
		header, _ := session.ReadHeader(path)
		spec.WorkDir = cmp.Or(header.WorkDir, l.WorkDir)
		spec.Dir = store.DirFor(spec.WorkDir)
		l.warn("the session is open in another process, so this one continues a copy of it")
		return forkSession(path, spec)
	}
	if !l.flags.noSession && (errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)) {
		err = fmt.Errorf("%w; add --no-session to go on without saving", err)
	}
	return s, err
}

// sessionToContinue returns "" if the flags name no stored session.
func (l launcher) sessionToContinue(ctx context.Context, store session.Store) (string, error) {
	switch {
	case l.flags.session != "":
		path, elsewhere, err := l.findSession(store, l.flags.session)
		if _, gone := os.Stat(elsewhere); elsewhere != "" && gone != nil {
			err = fmt.Errorf("%w: %s; continue it here with --fork %s", session.ErrNoWorkDir, elsewhere,
				l.flags.session)
		} else if elsewhere != "" {
			err = fmt.Errorf("that session belongs to %s: run it there, or copy it here with --fork %s", elsewhere,
				l.flags.session)
		}
		return path, err
	case l.flags.resume && !l.interactive():
		return tasks.Await(ctx, func() (string, error) { return l.pickSession(store) })
	case l.flags.continues || l.flags.sessionID != "":
		for file := range store.Recent(l.WorkDir) {
			if l.flags.continues || file.Header.ID == l.flags.sessionID {
				return file.Path, nil
			}
		}
	}
	if l.flags.continues {
		l.pointToStranded(store)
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
