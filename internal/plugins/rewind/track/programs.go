package track

import (
	"slices"
	"strings"

	"archimedes/internal/sys/shell/script"
)

const (
	// nonReaders take no content from the files and directories that they are given.
	nonReaders = ": [ cd chmod date echo exec exit export false ls mkdir mktemp popd printf pushd pwd rm rmdir seq " +
		"set sleep test touch true yes"
	// plainReaders read no file of the person's but those that they are given.
	plainReaders = "base64 bzip2 cat cp curl cut dd diff gunzip gzip head install jq ln mv patch sed sort tail tar " +
		"tee tr uniq unzip wc wget xz zip zstd"
)

// builders has the subcommands that write only what they fetch or compile.
var builders = map[string]string{
	"cargo": "add build check remove update", "go": "build get mod", "npm": "ci i install uninstall update",
	"pnpm": "add i install remove update", "uv": "add lock remove sync", "yarn": "add install remove",
}

func listed(list, word string) bool { return slices.Contains(strings.Fields(list), word) }

// namesAllInputs reports whether a command line shows each file that it may copy from. One that runs a script, or
// any program that is not known here, does not.
func namesAllInputs(line string) bool {
	read := script.Read(line)
	return len(read.Gaps) == 0 && !slices.ContainsFunc(read.Commands, hidesInputs)
}

func hidesInputs(c *script.Command) bool {
	if slices.ContainsFunc(c.Redirects, func(r script.Redirect) bool { return !r.Writes && !r.Target.Known }) {
		return true
	}
	hasArgument := func(list string) bool {
		return slices.ContainsFunc(c.Args, func(word script.Word) bool { return listed(list, word.Text) })
	}
	// The name is taken as it is written, since ./install is not install.
	switch name := c.Name.Text; {
	case name == "" || listed(nonReaders, name):
		return false
	case !c.Dir.Known || slices.ContainsFunc(c.Args, func(word script.Word) bool { return !word.Known }):
		return true
	case name == "git":
		return hasArgument("diff grep") // these read the work tree
	case name == "tar" || name == "zip":
		return hasArgument("-T --files-from -@")
	default:
		return !listed(plainReaders, name) && (len(c.Args) == 0 || !listed(builders[name], c.Args[0].Text))
	}
}
