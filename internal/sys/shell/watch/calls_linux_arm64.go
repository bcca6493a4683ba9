package watch

var olderCalls []signature
