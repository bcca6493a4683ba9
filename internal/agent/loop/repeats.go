package loop

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"archimedes/llm"
)

// Each repeat of a failed call uses up some of its patience: much if it fails in the same words, less if they change,
// and little if time was let pass, as when polling for a server.
const (
	patience    = 600
	sameWords   = patience / 12
	otherWords  = patience / 40
	afterAPause = patience / 200

	pause = time.Second
	// The model is told at a call's third failure, and again when little patience is left.
	firstNotice = 3
	lastNotice  = patience * 3 / 4
)

type digest = [sha256.Size]byte

// repeats notices a model that makes the same failing calls over and over. A call that succeeds and is new, such as
// an edit between two runs of a test, is progress and clears the record.
type repeats struct {
	turn int
	// clock is the time that calls have run for. The model's own time does not count as waiting.
	clock     time.Duration
	succeeded map[digest]bool
	failures  map[digest]*streak
	echo      echo
	// stuck is set once the model must be stopped.
	stuck error
}

type streak struct {
	times, spent int
	// These are of the latest failure.
	turn  int
	at    time.Duration
	words digest
}

// count records a call, and returns what the model must be told with its result, or "".
func (r *repeats) count(call llm.Block, ended outcome) string {
	if r.succeeded == nil {
		r.succeeded, r.failures = map[digest]bool{}, map[digest]*streak{}
	}
	r.clock += ended.took
	key := sha256.Sum256(append([]byte(call.Name), call.Arguments...))
	if !ended.result.IsError {
		if !r.succeeded[key] {
			clear(r.failures)
			r.stuck = nil
		}
		r.succeeded[key] = true
		delete(r.failures, key)
		return r.echo.count(key, ended)
	}
	r.echo = echo{}
	if r.failures[key] == nil {
		r.failures[key] = new(streak)
	}
	s, text := r.failures[key], ended.result.Content.Text()
	if s.turn == r.turn { // The model has not yet seen the first one fail.
		return ""
	}
	before := s.spent
	s.add(r.turn, r.clock, sha256.Sum256([]byte(text)))
	switch {
	case s.spent >= patience:
		const maxShown = 200
		said := []rune(strings.Join(strings.Fields(text), " "))
		r.stuck = fmt.Errorf("the model was stopped after the same %s call failed %d times. It ended with: %s",
			call.Name, s.times, string(said[max(0, len(said)-maxShown):]))
	case s.spent >= lastNotice && before < lastNotice:
		return fmt.Sprintf("\n[This same call has failed %d times, and you will be stopped if it goes on. "+
			"Do something else, or say what is in your way.]", s.times)
	case s.times == firstNotice:
		return fmt.Sprintf("\n[This same call has now failed %d times. Change the call or your approach. "+
			"If you are waiting for something, let time pass between tries.]", s.times)
	}
	return ""
}

func (s *streak) add(turn int, clock time.Duration, words digest) {
	switch {
	case clock-s.at >= pause:
		s.spent += afterAPause
	case words != s.words && s.times > 0:
		s.spent += otherWords
	default:
		s.spent += sameWords
	}
	s.times++
	s.turn, s.at, s.words = turn, clock, words
}

// echo follows one call that succeeds again and again with the same result. It may be polling, so it is never stopped.
type echo struct {
	call  digest
	text  string
	times int
}

func (e *echo) count(call digest, ended outcome) string {
	text := ended.result.Content.Text()
	if call != e.call || text != e.text || ended.took >= pause {
		*e = echo{call: call, text: text}
	}
	e.times++
	if e.times != firstNotice {
		return ""
	}
	return fmt.Sprintf("\n[This same call has now given the same result %d times in a row. "+
		"Go on to the next step, or give your answer if you have it.]", e.times)
}
