//go:build unix

package record

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// SIGPIPE is caught so that a closed stdout does not cost the trace.
var caughtSignals = []os.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGPIPE,
}

// target is what gets signals: the command, or its whole group.
type target struct {
	process *os.Process
	group   bool
}

func start(child *exec.Cmd, ownGroup bool) (*target, error) {
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: ownGroup}
	err := child.Start()
	return &target{child.Process, ownGroup}, err
}

// send ignores failure, which means that there is nobody left to tell.
func (t *target) send(number syscall.Signal) {
	if t.group {
		_ = syscall.Kill(-t.process.Pid, number)
	} else {
		_ = t.process.Signal(number)
	}
}

func (t *target) terminate() { t.send(syscall.SIGTERM) }
func (t *target) kill()      { t.send(syscall.SIGKILL) }

func (t *target) release() {
	if t.group {
		t.kill()
	}
}

func (t *target) forward(caught os.Signal) {
	number, ok := caught.(syscall.Signal)
	// The terminal has sent a key's signal to the command too, and to a harness
	// a second Ctrl-C means "quit without saving".
	fromKey := (number == syscall.SIGINT || number == syscall.SIGQUIT) && !t.group && inForeground()
	if ok && number != syscall.SIGPIPE && !fromKey {
		t.send(number)
	}
}

func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0)
	return err == nil && foreground == own
}

func exitOf(state *os.ProcessState) Exit {
	if state != nil {
		if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return Exit{Code: 128 + int(status.Signal()), Signal: status.Signal()}
		}
	}
	return Exit{Code: state.ExitCode()}
}

// Raise ends this process by the signal that ended the command, so that a
// parent sees what it would have seen of the command. It returns if there was
// none, or if Go would answer that signal with a dump: then exit with Code.
func (e Exit) Raise() {
	switch number, _ := e.Signal.(syscall.Signal); number {
	case syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL:
		signal.Reset(number)
		if syscall.Kill(os.Getpid(), number) == nil {
			time.Sleep(time.Second) // It may be another thread that takes it.
		}
	}
}
