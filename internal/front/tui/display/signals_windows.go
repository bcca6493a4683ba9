package display

import "os"

// notifyResizes has nothing to do, since the console tells of its size with the keys.
func notifyResizes(chan<- os.Signal) {}

// Suspend does nothing on Windows.
func Suspend() {}
