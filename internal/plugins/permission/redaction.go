package permission

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
	"archimedes/tool"
)

const usesSecrets = "uses the secrets in {path}"

const (
	// blind programs pass on nothing of what is in a file, whatever they do to it.
	blind = "echo printf rm rmdir unlink truncate touch chmod mkdir cd ls stat test [ true"
	// measurers tell little of it.
	measurers = "wc cksum md5sum shasum sha1sum sha256sum cmp du file find realpath readlink"
	copiers   = "cp rsync scp install"
)

// judgeUsing returns the further concerns about the secrets that a line would be given.
func (s policyState) judgeUsing(r request, where *places, known *secretFiles) (used []concern) {
	if where.unseen {
		used = s.ungranted(secretsRequested(r.text, where), where)
	} else {
		used = secretsUsed(r.text, s.ungrantedRedactions(s.secretsFor(r.text, where, known), where, known), where)
	}
	return slices.DeleteFunc(used, func(c concern) bool { return reads(r.concerns, c.read) })
}

// judgeRewriting has a concern for each redacted file that a tool would change. An edit tells whether a text is in the
// file.
func (s policyState) judgeRewriting(r request, call tool.Call, where *places, known *secretFiles) (concerns []concern) {
	for _, name := range call.Writes {
		file := resolve(where.workDir, name)
		if !where.holdsSecrets(file, name) {
			continue
		}
		if len(s.ungrantedRedactions(s.personal([]string{file}, where), where, known)) > 0 {
			c := using(file, where)
			c.reason = i18n.New("changes {path}, which holds secrets", where.short(file))
			c.span = script.Span{End: len(r.text)}
			concerns = append(concerns, c)
		}
	}
	return concerns
}

// redactIn has a policy keep back the secrets that a line has not been given. It has been asked about any others.
func (s policyState) redactIn(policy *sandbox.Policy, line string, where *places, known *secretFiles) {
	files := s.secretsFor(line, where, known)
	foreseen := s.ungrantedRedactions(files, where, known)
	asked := secretsShown(tool.Call{Name: "bash"}, line, where)
	if where.onWorker {
		asked = append(asked, secretsRequested(line, where)...)
	} else {
		asked = append(asked, secretsUsed(line, foreseen, where)...)
	}
	onlyLooks := !slices.ContainsFunc(script.Read(line).Commands, func(c *script.Command) bool { return !onlyReads(c) })
	unasked := func(all []sandbox.Redaction) []sandbox.Redaction {
		for i, r := range all {
			all[i].Quiet = onlyLooks && !strings.Contains(line, filepath.Base(r.Path)) // as when grep -r passes by
		}
		return slices.DeleteFunc(all, func(r sandbox.Redaction) bool { return reads(asked, r.Path) })
	}
	policy.Redactions = unasked(foreseen)
	policy.Project, policy.Exemptions = where.project, s.exemptions(files, policy.Redactions, asked, where)
	if len(asked) == 0 && !slices.ContainsFunc(s.grants, func(grant scope) bool { return grant.reads != "" }) {
		policy.Written = &known.written
	}
	policy.MayRestore = known.mayRestore
	policy.Redact = func(file string) (sandbox.Redaction, bool) {
		if anyCovers(s.saved.deny, file, where) { // no rule hides one that is younger than the command
			return sandbox.Redaction{Path: file, Quiet: true}, exists(file)
		}
		found := unasked(s.ungrantedRedactions(s.personal([]string{file}, where), where, known))
		if len(found) == 0 {
			return sandbox.Redaction{}, false
		}
		return found[0], true
	}
}

// exemptions are for the files that a line gets whole, and for the caches.
func (s policyState) exemptions(
	files []string, redactions []sandbox.Redaction, asked []concern, where *places,
) (all []sandbox.Exemption) {
	for _, cache := range s.sandbox.caches().rules {
		all = append(all, sandbox.Exemption{Path: cache.Path})
	}
	for _, file := range files {
		switch {
		case anyCovers(s.saved.deny, file, where):
		case reads(asked, file) || anyCovers(s.grants, file, where):
			all = append(all, sandbox.Exemption{Path: file})
		case !slices.ContainsFunc(redactions, func(r sandbox.Redaction) bool { return r.Path == file }):
			all = append(all, sandbox.Exemption{Path: file, Until: time.Now()}) // it may yet get secrets
		}
	}
	return all
}

func (s policyState) ungrantedRedactions(files []string, where *places, known *secretFiles) []sandbox.Redaction {
	return slices.DeleteFunc(known.redactions(files, where), func(r sandbox.Redaction) bool {
		return anyCovers(s.grants, r.Path, where) || anyCovers(s.saved.deny, r.Path, where)
	})
}

func anyCovers(scopes []scope, file string, where *places) bool {
	return slices.ContainsFunc(scopes, func(each scope) bool { return each.covers(concern{read: file}, where) })
}

// readsNoFile knows a line such as `echo PORT=1 >>.env`, which can have the file as it is.
func readsNoFile(read script.Script) bool {
	return len(read.Gaps) == 0 && !slices.ContainsFunc(read.Commands, func(c *script.Command) bool {
		takesText := oneOf(c.Name.Text, "cat") && len(c.Args) == 0
		return !oneOf(c.Name.Text, blind) && !takesText || len(c.Assigns) > 0 ||
			slices.ContainsFunc(c.Args, func(arg script.Word) bool { return !arg.Known }) ||
			slices.ContainsFunc(c.Redirects, func(r script.Redirect) bool { return !r.Writes })
	})
}

// secretsUsed has a concern for each redacted file that a line asks for, or that it names to load, copy or change.
// A copy without the secrets would be no good for that.
func secretsUsed(line string, redactions []sandbox.Redaction, where *places) (concerns []concern) {
	if len(redactions) == 0 {
		return nil
	}
	read := script.Read(line)
	where.learn(read)
	requested := secretsRequested(line, where)
	isRequested := func(r sandbox.Redaction) bool { return reads(requested, r.Path) }
	names, isMarked := shell.AsksForSecrets(line)
	wantsAll := isMarked && (len(names) == 0 || !slices.ContainsFunc(redactions, isRequested))
	for _, r := range redactions {
		c := using(r.Path, where)
		at := slices.IndexFunc(read.Commands, func(c *script.Command) bool { return where.replaces(c, r.Path) })
		if at >= 0 {
			c.reason = i18n.New("replaces {path}, which holds secrets", where.short(r.Path))
		} else {
			at = slices.IndexFunc(read.Commands, func(c *script.Command) bool { return where.uses(c, read, r.Path) })
			if readsNoFile(read) || at < 0 && !wantsAll && !isRequested(r) {
				continue
			}
		}
		if at >= 0 {
			c.span = read.Commands[at].Span
		}
		concerns = append(concerns, c)
	}
	return concerns
}

// secretsRequested has a concern for each file that a line's mark names, or else for .env.
func secretsRequested(line string, where *places) (concerns []concern) {
	names, isMarked := shell.AsksForSecrets(line)
	if isMarked && len(names) == 0 {
		names = []string{".env"}
	}
	for _, name := range names {
		concerns = append(concerns, using(resolve(where.workDir, where.env.Abs(where.workDir, name)), where))
	}
	return concerns
}

func using(file string, where *places) concern {
	name := where.short(file)
	return concern{reason: i18n.New(usesSecrets, name), read: file, scope: "< " + script.Quote(name)}
}

// replaces knows a command such as cp .env.example .env.
func (p *places) replaces(c *script.Command, file string) bool {
	is := func(name script.Word) bool { return slices.Contains(p.files(c.Dir, name), file) }
	if slices.ContainsFunc(c.Redirects, func(r script.Redirect) bool { return r.Writes && !r.Appends && is(r.Target) }) {
		return true
	}
	return oneOf(c.Program, "cp mv") && !has(c, "-n --no-clobber") && len(c.Args) > 1 && is(c.Args[len(c.Args)-1])
}

func (p *places) uses(c *script.Command, read script.Script, file string) bool {
	is := func(name script.Word) bool { return slices.Contains(p.files(c.Dir, name), file) }
	holds := func(name script.Word) bool {
		return slices.ContainsFunc(p.files(c.Dir, name), func(path string) bool { return within(path, file) })
	}
	switch {
	case slices.ContainsFunc(c.Redirects, func(r script.Redirect) bool { return is(r.Target) }):
		return !oneOf(c.Program, measurers)
	case c.Program == "git":
		return p.gitTakes(c, file, holds)
	case excludes(c, filepath.Base(file)):
		return false
	case slices.ContainsFunc(takenWhole(c), holds):
		return true
	case oneOf(c.Program, "touch chmod"):
		return slices.ContainsFunc(c.Args, is)
	case oneOf(c.Program, blind+" "+measurers), showsNoLines(c) && c.Program != "sed":
		return false
	case oneOf(c.Program, printers+" "+searchers):
		return slices.ContainsFunc(written(c), is) || slices.ContainsFunc(printed(c), is) && isLoaded(c, read)
	}
	return slices.ContainsFunc(mentioned(c), is)
}

// takenWhole returns the files and folders that a command copies, moves or changes.
func takenWhole(c *script.Command) []script.Word {
	operands := script.ReadFlags(c.Args, "-C --directory --exclude -x").Operands
	switch {
	case oneOf(c.Program, "tar zip rm unlink truncate"):
		return operands
	case oneOf(c.Program, copiers+" mv") && len(operands) > 1:
		return operands[:len(operands)-1]
	}
	return nil
}

// excludes reports whether a command is told to pass over the files of a name.
func excludes(c *script.Command, name string) bool {
	flag := "--exclude"
	if c.Program == "zip" {
		flag += " -x"
	}
	return oneOf(c.Program, "tar zip rsync") && namedBy(script.ReadFlags(c.Args, flag).Values(flag), name)
}

// mentioned returns what may name a file among a command's arguments, as in --env-file=.env, and in its inline code.
func mentioned(c *script.Command) []script.Word {
	names := slices.Clone(c.Args)
	add := func(name string) { names = append(names, script.Word{Text: name, Prefix: name, Known: true}) }
	for _, arg := range c.Args {
		if at := strings.LastIndexAny(arg.Text, "=@"); at >= 0 && !strings.HasPrefix(arg.Text, "--exclude") {
			add(arg.Text[at+1:])
		}
	}
	for _, name := range pathLike().FindAllString(inlineCode(c), -1) {
		add(name)
	}
	return names
}
