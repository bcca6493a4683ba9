package sandbox

import (
	"os"
	"path/filepath"

	"archimedes/internal/sys/secret"
)

// withheldNames are the names, without a directory, of the files that a policy may keep from a tree.
type withheldNames struct {
	names map[string]bool
	// any says that only the listener hides some directory, as Landlock does not within one that can be written.
	any bool
}

func namesWithheldBy(policy *Policy) withheldNames {
	withheld := withheldNames{names: map[string]bool{}}
	for _, r := range policy.Redactions {
		withheld.names[filepath.Base(r.Path)] = true
	}
	for _, rule := range policy.Rules {
		if rule.Access == Hidden {
			withheld.names[filepath.Base(rule.Path)] = true
			withheld.any = withheld.any || Available() == Landlock && policy.isException(rule.Path) && isDir(rule.Path)
		}
	}
	return withheld
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// MayWithhold implements watch.Guard.
func (w withheldNames) MayWithhold(name string) bool {
	return w.any || w.names[name] || secret.MayNameFile(name)
}
