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
	"syscall"
)

// Options tune Write.
type Options struct {
	// Mode is for a file that does not exist yet, before the umask. It defaults to 0666.
	Mode fs.FileMode
	// BackupDir holds the old content while a file is written in place. It defaults to the file's own directory.
	BackupDir string
}

// errMustStay means that the file can only be changed where it is.
var errMustStay = errors.New("file cannot be replaced")

// Write gives a file new content, creating it and its directories if need be. It follows symlinks and keeps the
// mode and owner. The file is replaced by a rename, so it is whole at every moment. Where that would change more
// than the content (other hard links, another owner, a mount point), it is written in place after a backup.
func Write(path string, data []byte, opts Options) error {
	path = RealPath(path)
	old, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		return replace(path, data, cmp.Or(opts.Mode, 0o666), nil)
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
	twins := mayHaveTwins(file)
	if err := file.Close(); err != nil {
		return err
	}
	if !twins {
		err := replace(path, data, 0o600, old)
		if !errors.Is(err, errMustStay) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EBUSY) {
			return err
		}
	}
	return overwrite(path, data, cmp.Or(opts.BackupDir, filepath.Dir(path)))
}

// replace renames a finished sibling over path. The sibling takes the owner and mode of old, if there is one.
func replace(path string, data []byte, mode fs.FileMode, old fs.FileInfo) error {
	temp := filepath.Join(filepath.Dir(path), ".archimedes-"+rand.Text()[:12]+".tmp")
	err := fill(temp, os.O_CREATE|os.O_EXCL, mode, data)
	if err == nil && old != nil {
		if err = copyOwner(temp, old); err == nil {
			err = os.Chmod(temp, old.Mode())
		}
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
		return fmt.Errorf("write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

func overwrite(path string, data []byte, backupDir string) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// Sixty characters of four bytes still make a legal name.
	backup := filepath.Join(backupDir, fmt.Sprintf("%.8s-%.60s.bak", rand.Text(), filepath.Base(path)))
	if err = os.MkdirAll(backupDir, 0o700); err == nil {
		err = fill(backup, os.O_CREATE|os.O_EXCL, 0o600, old)
	}
	if err != nil {
		_ = os.Remove(backup)
		return fmt.Errorf("back up %s: %w", path, err)
	}
	err = fill(path, 0, 0, data)
	if err != nil && fill(path, 0, 0, old) != nil {
		return fmt.Errorf("%w; the old content is in %s", err, backup)
	}
	_ = os.Remove(backup)
	return err
}

// fill makes data the durable content of path. It truncates last, so a full disk cannot take the old blocks away.
func fill(path string, flag int, mode fs.FileMode, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flag, mode)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = cmp.Or(file.Truncate(int64(len(data))), file.Sync())
	}
	return cmp.Or(err, file.Close())
}
