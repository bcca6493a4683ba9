//go:build amd64 || arm64

package watch

import "golang.org/x/sys/unix"

// modeIn returns the mode with which we make a file to get the one that it would, and the bits that our own umask
// then takes from that. All threads share a umask, and Docker does not let one have its own.
func (id identity) modeIn(file entry, mode uint32, isDir bool) (passed, missing uint32) {
	if id.umask == ownIdentity().umask {
		return mode, 0
	}
	dir := ownLink(file.dir)
	if isDir {
		dir += "/" + file.name
	}
	if size, _ := unix.Getxattr(dir, "system.posix_acl_default", nil); size > 0 { // which counts instead of any umask
		return mode, 0
	}
	return mode &^ id.umask, mode &^ id.umask & ownIdentity().umask
}

// create has a file made that is not opened.
func (id identity) create(file entry, mode uint32, create func(mode uint32) error) error {
	passed, missing := id.modeIn(file, mode, false)
	if err := create(passed); err != nil || missing == 0 {
		return err
	}
	_ = file.use(func(path string) error { grant(path, missing); return nil }) // another may have removed it
	return nil
}

// grant adds to a file's permissions, where its file system has any.
func grant(path string, bits uint32) {
	var file unix.Stat_t
	if unix.Stat(path, &file) == nil {
		_ = unix.Chmod(path, file.Mode&0o7777|bits)
	}
}
