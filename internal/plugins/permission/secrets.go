package permission

import (
	"os"
	"path/filepath"
	"slices"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
	"archimedes/tool"
)

const (
	// printers show the files that they are given. So do searchers, whose first operand is no file.
	printers = "cat tac nl head tail less more bat batcat base64 base32 xxd od hexdump strings cut sort uniq rev tr " +
		"paste column fold expand diff comm tee"
	searchers = "grep egrep fgrep rg ag ack sed awk gawk jq yq"
	// searchValued are the flags of searchers that take a value, and patternFlags those that give the pattern.
	patternFlags = "-e --regexp --expression -f --file"
	searchValued = patternFlags + " -A -B -C -m -g --glob --include --exclude --exclude-dir"
)

// holdsSecrets judges a file by its real path, and by the name under which it was asked for.
func (p *places) holdsSecrets(file, name string) bool {
	if p.unseen && secret.HasKeyEnding(file) {
		return true
	}
	if info, err := os.Stat(file); !p.unseen && (err != nil || info.IsDir()) {
		return false
	}
	return secret.NamesFile(filepath.Base(name), file) || secret.NamesFile(filepath.Base(file), file) || p.isCredential(file)
}

// isCredential reports whether every sandbox hides a file. That holds for the tools also where there is none.
func (p *places) isCredential(file string) bool {
	hidden := p.credentials()
	if hidden.Access(file) != sandbox.Hidden {
		return false
	}
	c := &confinement{where: p}
	c.showAgentDir()
	c.Rules = append(c.Rules, hidden.Rules...)
	return c.Access(file) == sandbox.Hidden
}

// findCredentials has all of the agent directory, of which isCredential takes some back.
func (p *places) findCredentials() *sandbox.Policy {
	c := &confinement{where: p}
	c.hideCredentials()
	return &c.Policy
}

// secretsShown has a concern for each file of secrets that a call would show the model.
func secretsShown(call tool.Call, text string, where *places) (concerns []concern) {
	add := func(file string, span script.Span) {
		concerns = append(concerns, concern{
			reason: i18n.New("shows {path}, which may hold secrets", where.short(file)),
			span:   span, read: file, scope: "< " + script.Quote(where.short(file)),
		})
	}
	if call.Name != "bash" {
		files := call.Reads
		if call.Reaches != nil {
			files = pathsIn(call, where)
		}
		for _, name := range files {
			if file := resolve(where.workDir, name); where.holdsSecrets(file, name) {
				add(file, script.Span{End: len(text)})
			}
		}
		return concerns
	}
	read := script.Read(text)
	where.learn(read)
	for _, c := range read.Commands {
		for _, word := range printed(c) {
			for _, file := range where.files(c.Dir, word) {
				byName := !word.Pattern && secret.NamesFile(filepath.Base(word.Text), file)
				if where.holdsSecrets(file, word.Text) && !isConsumed(c, read) && (byName || !where.onWorker) {
					add(file, c.Span)
				}
			}
		}
		for _, file := range where.swept(c, read) {
			if !isConsumed(c, read) && !where.onWorker {
				add(file, c.Span)
			}
		}
	}
	return concerns
}

// isConsumed reports whether a command's output goes into variables or into a sum.
func isConsumed(c *script.Command, read script.Script) bool {
	return isLoaded(c, read) || slices.ContainsFunc(read.Commands, func(outer *script.Command) bool {
		return oneOf(outer.Program, "wc cksum md5sum shasum sha1sum sha256sum") && slices.Contains(outer.Piped, c)
	})
}

// isLoaded reports whether a command's output goes into variables, as in export $(cat .env).
func isLoaded(c *script.Command, read script.Script) bool {
	isFed := func(word script.Word) bool { return slices.Contains(word.From, c) }
	return slices.ContainsFunc(read.Commands, func(outer *script.Command) bool {
		switch outer.Program {
		case "export", "declare":
			return outer.Span.Start < c.Span.Start && c.Span.End < outer.Span.End
		case "env", "eval", "source", ".":
			return slices.ContainsFunc(outer.Args, isFed)
		}
		return slices.ContainsFunc(outer.Assigns, func(assign script.Assign) bool { return isFed(assign.Value) })
	})
}

// printed returns the files whose content a command shows.
func printed(c *script.Command) (files []script.Word) {
	switch {
	case showsNoLines(c):
		return nil
	case oneOf(c.Program, searchers):
		files = searched(c)
	case !oneOf(c.Program, printers):
		return nil
	case !oneOf(c.Program, "tee tr"):
		files = script.ReadFlags(c.Args, "").Operands
	}
	for _, redirect := range c.Redirects {
		if !redirect.Writes {
			files = append(files, redirect.Target)
		}
	}
	return files
}

func showsNoLines(c *script.Command) bool {
	const onlyNames = "-q --quiet -c --count -l --files-with-matches --files-without-match"
	return c.Program == "sed" && has(c, "-i --in-place") || c.Program == "diff" && has(c, "-q --brief") ||
		oneOf(c.Program, greps+" rg") && script.ReadFlags(c.Args, searchValued).Has(onlyNames)
}

func searched(c *script.Command) []script.Word {
	if oneOf(c.Program, "jq yq") { // whose -e and -C take no value
		operands := script.ReadFlags(c.Args, "").Operands
		return operands[min(1, len(operands)):]
	}
	flags := script.ReadFlags(c.Args, searchValued)
	if flags.Has(patternFlags) || len(flags.Operands) == 0 {
		return flags.Operands
	}
	return flags.Operands[1:]
}
