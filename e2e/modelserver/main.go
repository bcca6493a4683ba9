// Command modelserver serves the scripted model to tests in another language. It prints its base URL, and then each
// request as a line of JSON; a line on stdin answers one. When stdin ends, it prints the requests that it refused.
package main

import (
	"encoding/json"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"archimedes/internal/provider/scripted"
	"archimedes/llm"
)

type answer struct {
	ID     int64
	Step   scripted.Step
	PaceMs float64
	// Held keeps the reply open after its content, until another answer with the same id comes.
	Held bool
}

func main() {
	server := scripted.Start()
	var printing sync.Mutex
	say := func(line map[string]any) {
		printing.Lock()
		defer printing.Unlock()
		if err := json.NewEncoder(os.Stdout).Encode(line); err != nil {
			log.Fatal(err)
		}
	}

	var serial atomic.Int64
	var waiting sync.Map // id → chan answer
	server.Respond(func(r scripted.Request) scripted.Step {
		id, answers := serial.Add(1), make(chan answer, 2)
		waiting.Store(id, answers)
		say(map[string]any{"id": id, "request": r})
		first := <-answers
		first.Step.Pace = time.Duration(first.PaceMs * float64(time.Millisecond))
		if first.Held {
			released := make(chan struct{})
			first.Step.Hold = released
			go func() { <-answers; close(released) }()
		}
		return first.Step
	})

	say(map[string]any{"baseUrl": server.BaseURL(llm.OpenAICompletions)})
	for lines := json.NewDecoder(os.Stdin); lines.More(); {
		var a answer
		if err := lines.Decode(&a); err != nil {
			log.Fatal(err)
		}
		if answers, ok := waiting.Load(a.ID); ok {
			answers.(chan answer) <- a
		}
	}
	say(map[string]any{"rejections": append([]string{}, server.Rejections()...)})
}
