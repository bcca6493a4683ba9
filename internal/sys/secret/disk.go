package secret

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MaxFileSize is more than a file of secrets has.
const MaxFileSize = 1 << 20

// DependencyDirs hold other people's code, whose keys are for its tests, and whose files are checked against sums.
const DependencyDirs = "node_modules site-packages dist-packages vendor"

// exampleEndings are those of the .env files that hold no secrets.
var exampleEndings = []string{".example", ".sample", ".template"}

// MayNameFile reports false for a name of which NamesFile would, whatever is in the file.
func MayNameFile(name string) bool {
	return NamesVariables(name) || HasKeyEnding(name) || strings.HasPrefix(strings.ToLower(name), "id_")
}

// NamesVariables reports whether a name is that of a .env file, or of its kin.
func NamesVariables(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env") || name == ".envrc" || name == ".dev.vars"
}

// NamesFile reports whether a name is that of a .env file or of a private key. Where it cannot tell, the file does.
func NamesFile(name, path string) bool {
	name = strings.ToLower(name)
	switch {
	case name == ".env" || strings.HasPrefix(name, ".env."):
		return !slices.Contains(exampleEndings, filepath.Ext(name))
	case slices.Contains([]string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}, strings.TrimSuffix(name, "_sk")):
		return true
	case NamesVariables(name): // most hold only settings
		isExample := func(ending string) bool { return strings.Contains(name, ending[1:]) }
		return !slices.ContainsFunc(exampleEndings, isExample) && FileHasAny(path, "")
	case name == "master.key" || filepath.Base(filepath.Dir(path)) == "credentials" && HasKeyEnding(name): // Rails'
		return true
	}
	return (HasKeyEnding(name) || strings.HasPrefix(name, "id_")) && strings.Contains(ReadFile(path), "PRIVATE KEY")
}

// IsOfDependency reports whether a file lies in one of DependencyDirs. Those above the project do not count for it.
func IsOfDependency(project, path string) bool {
	dirs := strings.Split(filepath.ToSlash(strings.TrimPrefix(path, project)), "/")
	return slices.ContainsFunc(strings.Fields(DependencyDirs), func(dir string) bool { return slices.Contains(dirs, dir) })
}

// HasKeyEnding reports whether a file may be a private key.
func HasKeyEnding(path string) bool {
	return slices.Contains([]string{".pem", ".key"}, strings.ToLower(filepath.Ext(path)))
}

// FileHasAny reports whether Redact would leave anything out of a file. Its examples are public too.
func FileHasAny(path, public string) bool {
	text := ReadFile(path)
	return Redact(text, ExamplesBeside(path)+public) != text
}

// ExamplesBeside returns the text of the example files in the folder of a .env.
func ExamplesBeside(path string) (text string) {
	for _, ending := range exampleEndings {
		text += ReadFile(filepath.Join(filepath.Dir(path), ".env"+ending)) + "\n"
	}
	return text
}

// ReadFile returns "" for anything but a plain file of the size that secrets have. Opening a pipe would wait.
func ReadFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > MaxFileSize {
		return ""
	}
	text, _ := os.ReadFile(path) // nor can a command read it
	return string(text)
}
