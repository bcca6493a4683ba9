//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"archimedes/internal/store/safefile"
)

// mount is a rule that is about to be applied.
type mount struct {
	Rule
	isDir bool
	// tree is a detached copy of what is to be at the path. A hidden directory has none.
	tree int
}

// mountAll gives this thread mounts of its own. It makes everything read-only, and then mounts each rule's path over
// itself with its access. A mount point can be neither replaced, moved nor linked to.
func mountAll(policy *Policy) error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return err
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	var mounts []*mount
	defer func() {
		for _, m := range mounts {
			_ = unix.Close(m.tree)
		}
	}()
	for _, rule := range policy.ordered() {
		info, err := os.Lstat(rule.Path)
		if err != nil || rule.Access == Read && policy.Access(filepath.Dir(rule.Path)) == Read {
			continue
		}
		m := &mount{Rule: rule, isDir: info.IsDir(), tree: -1}
		mounts = append(mounts, m)
		if err := m.prepare(); err != nil {
			return fmt.Errorf("%s: %w", rule.Path, err)
		}
	}
	if policy.Access("/") != Write {
		if err := setAttributes(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, unix.MOUNT_ATTR_RDONLY); err != nil {
			return err
		}
	}
	for _, m := range mounts {
		if err := m.attach(); err != nil {
			return fmt.Errorf("%s: %w", m.Path, err)
		}
	}
	for _, m := range mounts {
		if m.Access == Hidden && m.isDir { // it has all its mount points now
			if err := setAttributes(unix.AT_FDCWD, m.Path, 0, unix.MOUNT_ATTR_RDONLY); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *mount) prepare() (err error) {
	const copyAll = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_RECURSIVE | unix.AT_SYMLINK_NOFOLLOW
	source, attributes := m.Path, uint64(unix.MOUNT_ATTR_RDONLY)
	switch {
	case m.Access == Hidden && m.isDir:
		return nil
	case m.Access == Hidden: // a device that may not be opened
		source, attributes = "/dev/null", unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV
	}
	m.tree, err = unix.OpenTree(unix.AT_FDCWD, source, copyAll)
	if err != nil || m.Access == Write {
		return err
	}
	return setAttributes(m.tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, attributes)
}

func (m *mount) attach() error {
	if m.Path == "/" {
		return nil
	}
	if _, err := os.Lstat(m.Path); err != nil { // it lies in a hidden directory
		_ = os.MkdirAll(filepath.Dir(m.Path), 0o755) // mounting says what is wrong
		if m.isDir {
			_ = os.Mkdir(m.Path, 0o755)
		} else {
			// Another command's fork would inherit an open file, and keep the mount from turning read-only.
			_ = unix.Mknod(m.Path, unix.S_IFREG|0o600, 0)
		}
	}
	if m.Access == Hidden && m.isDir {
		return unix.Mount("hidden", m.Path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0755")
	}
	return unix.MoveMount(m.tree, "", unix.AT_FDCWD, m.Path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func setAttributes(dir int, path string, flags uint, attributes uint64) error {
	return unix.MountSetattr(dir, path, flags, &unix.MountAttr{Attr_set: attributes})
}

// hideSockets is for a Landlock that does not know Unix sockets. It hides those that are bound now, and those that are
// often mounted in from another network namespace, which the kernel does not list.
func hideSockets(policy *Policy) (rules []Rule) {
	paths := []string{"/run/docker.sock", "/run/podman/podman.sock", "/run/containerd/containerd.sock"}
	paths = append(paths, boundSockets()...)
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		path = safefile.RealPath(path)
		info, err := os.Lstat(path)
		if err == nil && info.Mode().Type() == fs.ModeSocket && !policy.allowsSocket(path) {
			rules = append(rules, Rule{path, Hidden})
		}
	}
	return rules
}
