package permission

import (
	"path/filepath"
	"slices"

	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
)

// secretsFor returns the files of secrets that a line is likely to meet: those that it names, and the project's.
func (s policyState) secretsFor(line string, where *places, known *secretFiles) []string {
	project := known.find(where, s.rootDir)
	var named []string
	for _, file := range s.personal(secretsNamed(line, where), where) {
		if !slices.Contains(project, file) && !slices.Contains(named, file) {
			named = append(named, file)
		}
	}
	return append(named, project...)
}

// secretsNamed includes those in the folders outside the project that a line takes whole.
func secretsNamed(line string, where *places) (files []string) {
	for _, c := range secretsRequested(line, where) {
		if where.holdsSecrets(c.read, c.read) {
			files = append(files, c.read)
		}
	}
	read := script.Read(line)
	where.learn(read)
	var dirs []string
	for _, c := range read.Commands {
		words := mentioned(c)
		for _, redirect := range c.Redirects {
			words = append(words, redirect.Target)
		}
		for _, word := range words {
			if word.Pattern || secret.MayNameFile(filepath.Base(word.Text)) {
				isPlain := func(file string) bool { return !where.holdsSecrets(file, word.Text) }
				files = append(files, slices.DeleteFunc(where.files(c.Dir, word), isPlain)...)
			}
		}
		for _, word := range takenWhole(c) {
			dirs = append(dirs, where.files(c.Dir, word)...)
		}
	}
	inProject := func(dir string) bool { return within(where.project, dir) }
	return append(files, where.secretsBelow(slices.DeleteFunc(dirs, inProject), sweep{})...)
}

// personal drops the files that hold no secrets of the person's, going by where they are.
func (s policyState) personal(files []string, where *places) []string {
	return slices.DeleteFunc(files, func(file string) bool {
		inCache := func(cache sandbox.Rule) bool { return within(cache.Path, file) }
		return secret.IsOfDependency(where.project, file) || slices.ContainsFunc(s.sandbox.caches().rules, inCache)
	})
}
