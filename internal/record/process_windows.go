package record

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

var caughtSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

// target is what can be ended: the command, or the job object that holds it
// and all that it starts.
type target struct {
	process *os.Process
	job     windows.Handle
}

func start(child *exec.Cmd, ownGroup bool) (*target, error) {
	if ownGroup {
		child.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	}
	if err := child.Start(); err != nil {
		return nil, err
	}
	t := &target{process: child.Process}
	if !ownGroup {
		return t, nil
	}
	if err := t.joinJob(); err != nil {
		_ = child.Process.Kill()
		_ = child.Wait()
		return nil, err
	}
	return t, nil
}

func (t *target) joinJob() error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(t.process.Pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if t.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return err
	}
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return errors.Join(err, windows.CloseHandle(t.job))
	}
	return nil
}

// forward has nothing to do for a command outside a group: the console has told it too.
func (t *target) forward(os.Signal) {
	if t.job != 0 {
		t.terminate()
	}
}

func (t *target) terminate() {
	if t.job == 0 || windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(t.process.Pid)) != nil {
		t.kill()
	}
}

// kill ignores failure, which means that there is nothing left to end.
func (t *target) kill() {
	if t.job != 0 {
		_ = windows.TerminateJobObject(t.job, 1)
	} else {
		_ = t.process.Kill()
	}
}

func (t *target) release() {
	if t.job != 0 {
		t.kill()
		_ = windows.CloseHandle(t.job)
	}
}

func exitOf(state *os.ProcessState) Exit { return Exit{Code: state.ExitCode()} }

// Raise does nothing on Windows, where Code is all that there is to an exit.
func (Exit) Raise() {}
