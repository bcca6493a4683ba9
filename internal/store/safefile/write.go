// Package safefile changes people's files so that a crash or a second writer cannot destroy them.
package safefile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Options tune Write.
type Options struct {
	// Mode is for a file that does not exist yet, before the umask. It defaults to 0666.
	Mode fs.FileMode
	// BackupDir holds the record of the write for Recover, and the old content while a file is written in place.
	// Without it, the old content lies beside the file.
	BackupDir string
}

// errMustStay means that the file can only be changed where it is.
var errMustStay = errors.New("file cannot be replaced")

// Write gives a file new content, creating it and its directories if need be. It follows symlinks and keeps the
// mode and owner. The file is replaced by a rename, so it is whole at every moment. Where that would change more
// than the content (other hard links, another owner, a mount point), it is written in place after a backup.
func Write(path string, data []byte, opts Options) error {
	path = RealPath(path)
	notifyObservers(path, data)
	old, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		return replace(path, data, cmp.Or(opts.Mode, 0o666), nil, opts.BackupDir)
	}
	if err != nil {
		return err
	}
	if !old.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	// A rename would get past a read-only mode, so ask for the right to write.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	linked := mayHaveHardLinks(file)
	if err := file.Close(); err != nil {
		return err
	}
	if !linked {
		err := replace(path, data, 0o600, old, opts.BackupDir)
		if !errors.Is(err, errMustStay) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EBUSY) {
			return err
		}
	}
	return overwrite(path, data, cmp.Or(opts.BackupDir, filepath.Dir(path)))
}

const temporaryPrefix, temporarySuffix = ".archimedes-", ".tmp"

// IsTemporary reports whether a name is that under which a file is being written.
func IsTemporary(path string) bool {
	return strings.HasPrefix(filepath.Base(path), temporaryPrefix) && strings.HasSuffix(path, temporarySuffix)
}

// Temporary returns a new name beside path, for what is to replace it. If this process is killed before it calls
// done, Recover removes what has that name.
func Temporary(path, backupDir string) (temp string, done func()) {
	temp = filepath.Join(filepath.Dir(path), temporaryPrefix+rand.Text()[:12]+temporarySuffix)
	if backupDir == "" {
		return temp, func() {}
	}
	record, err := begin(backupDir)
	if err != nil {
		return temp, func() {} // a missing record risks only litter
	}
	_ = os.WriteFile(record.stem+targetSuffix, []byte(temp), 0o600)
	return temp, func() { record.end(false) }
}

// replace renames a finished sibling over path. The sibling takes the owner and mode of old, if there is one.
func replace(path string, data []byte, mode fs.FileMode, old fs.FileInfo, backupDir string) error {
	temp, done := Temporary(path, backupDir)
	defer done()
	err := create(temp, mode, data)
	if err == nil && old != nil {
		err = copyOwner(temp, old)
		if err == nil {
			err = os.Chmod(temp, old.Mode())
		}
	}
	if err == nil {
		passGates(path)
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
		return fmt.Errorf("write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

// create makes a durable file. Where the system allows, that has no name until it is whole.
func create(path string, mode fs.FileMode, data []byte) error {
	if file, err := createUnnamed(filepath.Dir(path), mode); err == nil {
		defer file.Close()
		if err := store(file, data); err != nil || giveName(file, path) == nil {
			return err
		}
	}
	return fill(path, os.O_CREATE|os.O_EXCL, mode, data)
}

func overwrite(path string, data []byte, backupDir string) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	record, err := begin(backupDir)
	if err != nil {
		return fmt.Errorf("back up %s: %w", path, err)
	}
	// The target comes last, since it tells Recover that the others are whole.
	for _, part := range []struct {
		suffix  string
		content []byte
	}{{oldSuffix, old}, {newSuffix, data}, {targetSuffix, []byte(path)}} {
		if err := create(record.stem+part.suffix, 0o600, part.content); err != nil {
			record.end(false)
			return fmt.Errorf("back up %s: %w", path, err)
		}
	}
	passGates(path)
	err = fill(path, 0, 0, data)
	torn := err != nil && fill(path, 0, 0, old) != nil
	record.end(torn)
	if torn {
		return fmt.Errorf("%w; the old content is in %s", err, record.stem+oldSuffix)
	}
	return err
}

func fill(path string, flag int, mode fs.FileMode, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flag, mode)
	if err != nil {
		return err
	}
	return cmp.Or(store(file, data), file.Close())
}

// store makes data the durable content of a file. It truncates last, so a full disk cannot take the old blocks away.
func store(file *os.File, data []byte) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	return cmp.Or(file.Truncate(int64(len(data))), file.Sync())
}
