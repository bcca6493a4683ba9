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
	// unmounted says that only the listener keeps back some file that is known to hold secrets.
	unmounted bool
}

func namesWithheldBy(policy *Policy) withheldNames {
	hasMounts := Available() == Namespaces
	withheld := withheldNames{names: map[string]bool{}, unmounted: !hasMounts && len(policy.Redactions) > 0}
	for _, r := range policy.Redactions {
		withheld.names[filepath.Base(r.Path)] = true
	}
	for _, rule := range policy.Rules {
		if rule.Access != Hidden {
			continue
		}
		name := filepath.Base(rule.Path)
		withheld.names[name] = true
		if !hasMounts && policy.isException(rule.Path) {
			withheld.any = withheld.any || isDir(rule.Path)
			withheld.unmounted = withheld.unmounted || secret.MayNameFile(name) && exists(rule.Path)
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
