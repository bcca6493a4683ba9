package snapshot

import "os"

func stampOf(path string) (stamp, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}, err
	}
	return stamp{mode: info.Mode(), size: info.Size(), changed: info.ModTime().UnixNano()}, nil
}
