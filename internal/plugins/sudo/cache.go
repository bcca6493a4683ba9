package sudo

import (
	"sync"
	"time"
)

// cache holds the password, and nothing else does for longer than a call.
type cache struct {
	ttl time.Duration

	mu       sync.Mutex
	password string
	// until is by the wall clock, since timers stand still while a computer sleeps.
	until  time.Time
	expiry *time.Timer
	// doubts counts the failures in a row that may have been the password's.
	doubts int
}

// get returns "" if no password is kept.
func (c *cache) get() (password string, until time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !time.Now().Before(c.until) {
		c.drop()
	}
	return c.password, c.until
}

func (c *cache) keep(password string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop()
	c.password = password
	c.until = time.Now().Add(c.ttl).Round(0)
	c.expiry = time.AfterFunc(c.ttl, c.forget)
}

func (c *cache) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop()
}

func (c *cache) drop() {
	if c.expiry != nil {
		c.expiry.Stop()
	}
	c.password = ""
	c.until = time.Time{}
	c.expiry = nil
	c.doubts = 0
}

// judge takes what a run showed of the password, and returns what the model should know of it.
func (c *cache) judge(v verdict) (note string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch v {
	case accepted:
		c.doubts = 0
	case rejected:
		c.drop()
		return "sudo rejected the password, so the command did not run. The password is forgotten; " +
			"call again only if the user wants to retry."
	case doubtful:
		c.doubts++
		if c.doubts < 2 {
			return "Either the command failed or sudo did not take the password. " +
				"One more such failure drops the password."
		}
		c.drop()
		return "This is the second failure in a row that may have been the password's, so it is forgotten."
	case unused:
	}
	return ""
}
