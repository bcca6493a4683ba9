package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/store/safefile"
)

const (
	// The reviewer starts with briefBytes of diff, and at most partBytes of one file. It can ask for the rest.
	briefBytes, partBytes = 100 << 10, 25 << 10
	maxListed             = 300
	// maxFileBytes is the most that is read of one file or its diff.
	maxFileBytes    = 4 << 20
	maxMessageRunes = 4000
)

// change is what is reviewed.
type change struct {
	repository
	target
	// workDir is the real path from which the reviewer and the person name files.
	workDir  string
	files    []file
	withheld func(path string) bool
}

// file has paths from the top of the repository. former is "" unless it was renamed.
type file struct {
	status, path, former string
}

const untracked = "untracked"

func (c *change) diffCommand(options ...string) []string {
	args := []string{
		"diff", "--no-color", "--no-ext-diff", "--no-textconv", "--find-renames", "--submodule=short",
		"--ignore-submodules=dirty", // a submodule has filters of its own
	}
	return slices.DeleteFunc(slices.Concat(args, options, []string{c.from, c.to, "--"}), func(arg string) bool {
		return arg == ""
	})
}

func (c *change) list(ctx context.Context) error {
	records, err := c.git.Records(ctx, c.diffCommand("--name-status", "-z")...)
	for len(records) >= 2 {
		kind := records[0][0]
		f := file{status: map[byte]string{'A': "added", 'D': "deleted"}[kind], path: records[1]}
		records = records[2:]
		if (kind == 'R' || kind == 'C') && len(records) > 0 {
			f = file{status: "was " + c.name(f.path), path: records[0], former: f.path}
			records = records[1:]
		}
		c.files = append(c.files, f)
	}
	if err != nil || c.to != "" {
		return err
	}
	records, err = c.git.Records(ctx, "ls-files", "--others", "--exclude-standard", "-z")
	for _, path := range records {
		c.files = append(c.files, file{status: untracked, path: path})
	}
	return err
}

// name returns a path of the repository as it is seen from the working directory.
func (c *change) name(path string) string {
	name, _ := filepath.Rel(c.workDir, filepath.Join(c.top, path)) // both are absolute
	return filepath.ToSlash(name)
}

// pathOf is the reverse of name.
func (c *change) pathOf(name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(c.workDir, name)
	}
	path, _ := filepath.Rel(c.top, name) // what is on another drive is no file of the change
	return filepath.ToSlash(path)
}

func (c *change) isWithheld(f file) bool {
	return c.withheld(filepath.Join(c.top, f.path)) || f.former != "" && c.withheld(filepath.Join(c.top, f.former))
}

var errWithheld = errors.New("reading it is up to the user")

// diff returns a file's hunks, each line after its number in the new version.
func (c *change) diff(ctx context.Context, f file) (string, error) {
	switch {
	case c.isWithheld(f):
		return "", errWithheld
	case f.status == untracked:
		return c.content(ctx, f.path, "+")
	}
	patch, err := c.output(ctx, append(c.diffCommand("--unified=6"), cmp.Or(f.former, f.path), f.path))
	var text strings.Builder
	number := 0
	for line := range strings.Lines(patch) {
		switch {
		case strings.HasPrefix(line, "@@"):
			_, after, _ := strings.Cut(line, " +")
			_, _ = fmt.Sscanf(after, "%d", &number) // git wrote it
			number = max(number, 1)
			text.WriteString(line)
		case strings.HasPrefix(line, "diff "):
			number = 0
		case number == 0 && (strings.HasPrefix(line, "Binary") || strings.Contains(line, " mode ")):
			text.WriteString(line)
		case number == 0:
		case line[0] == '-' || line[0] == '\\':
			text.WriteString("      " + line)
		default:
			fmt.Fprintf(&text, "%5d %s", number, line)
			number++
		}
	}
	return text.String(), err
}

// content returns the new version of any file, each line after its number and a sign.
func (c *change) content(ctx context.Context, path, sign string) (text string, err error) {
	onDisk := filepath.Join(c.top, path)
	switch info, _ := os.Lstat(onDisk); {
	case !filepath.IsLocal(path):
		return "", errors.New("it is outside the repository")
	case c.withheld(onDisk):
		return "", errWithheld
	case c.to != "":
		text, err = c.output(ctx, []string{"cat-file", "blob", c.to + ":" + path})
	case info != nil && !info.Mode().IsRegular():
		return "", errors.New("it is no regular file")
	default:
		var data []byte
		data, err = safefile.Read(onDisk, maxFileBytes)
		text = string(data)
	}
	if strings.Contains(text, "\x00") {
		return "", errors.New("it is binary")
	}
	var numbered strings.Builder
	for i, line := range slices.Collect(strings.Lines(text)) {
		fmt.Fprintf(&numbered, "%5d %s%s", i+1, sign, line)
	}
	return numbered.String(), err
}

// output returns the start of what git prints.
func (c *change) output(ctx context.Context, args []string) (string, error) {
	var out head
	err := c.git.Run(ctx, nil, &out, args...)
	if len(out) > maxFileBytes {
		return string(out) + "\n", nil
	}
	return string(out), err
}

// head fails once it has more than maxFileBytes, which ends the writer.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	if len(*h) > maxFileBytes {
		return 0, io.ErrShortWrite
	}
	*h = append(*h, data...)
	return len(data), nil
}

// parts cuts a text after lines, but for those that are longer than a part. There is always one.
func parts(text string) (all []string) {
	for len(text) > partBytes {
		end := cmp.Or(strings.LastIndexByte(text[:partBytes], '\n')+1, partBytes)
		all = append(all, strings.ToValidUTF8(text[:end], "\ufffd"))
		text = text[end:]
	}
	return append(all, strings.ToValidUTF8(text, "\ufffd"))
}

// brief shows the change, as far as there is room. mask hides secrets.
func (c *change) brief(ctx context.Context, mask func(string) string) string {
	var text strings.Builder
	if c.to != "" {
		log := c.ask(ctx, "log", "--no-show-signature", "--max-count=30", "--format=%h %B", c.from+".."+c.to, "--")
		fmt.Fprintf(&text, "<commits>\n%.*s\n</commits>\n", maxMessageRunes, mask(log))
	}
	for _, f := range c.files[:min(len(c.files), maxListed)] {
		body := "[Not shown. Ask " + toolName + " for it.]"
		if text.Len() < briefBytes {
			diff, err := c.diff(ctx, f)
			all := parts(mask(diff))
			body = strings.TrimSuffix(all[0], "\n")
			if err != nil {
				body = "[Not shown: " + err.Error() + ".]"
			} else if len(all) > 1 {
				body += fmt.Sprintf("\n[Part 1 of %d. Ask %s for the rest.]", len(all), toolName)
			}
		}
		fmt.Fprintf(&text, "<file path=%q status=%q>\n%s\n</file>\n", c.name(f.path), cmp.Or(f.status, "changed"), body)
	}
	if more := len(c.files) - maxListed; more > 0 {
		fmt.Fprintf(&text, "[%d more files are left out.]\n", more)
	}
	return text.String()
}
