package safefile

import (
	"crypto/sha256"
	"encoding/hex"
	"sync"
	"sync/atomic"
)

// observers has each open *Observer. It is process-wide, as paths are.
var observers sync.Map

// Observer learns what this process writes to one file, so that its owner can tell that from anyone else's save.
type Observer struct {
	path string
	hash atomic.Value
	gate func()
}

// Observe follows the calls of Write for a path without symbolic links, until Close.
func Observe(path string) *Observer { return Gate(path, nil) }

// Gate is Observe with a function that each Write waits for, in the last moment before the file changes.
func Gate(path string, gate func()) *Observer {
	o := &Observer{path: path, gate: gate}
	observers.Store(o, nil)
	return o
}

// LastHash returns the SHA-256 of what was last given to Write, in hexadecimal, or "" if nothing was.
func (o *Observer) LastHash() string {
	hash, _ := o.hash.Load().(string)
	return hash
}

// Close ends the observation.
func (o *Observer) Close() { observers.Delete(o) }

func passGates(path string) {
	for key := range observers.Range {
		if o := key.(*Observer); o.path == path && o.gate != nil {
			o.gate()
		}
	}
}

func notifyObservers(path string, data []byte) {
	for key := range observers.Range {
		if o := key.(*Observer); o.path == path {
			sum := sha256.Sum256(data)
			o.hash.Store(hex.EncodeToString(sum[:]))
		}
	}
}
