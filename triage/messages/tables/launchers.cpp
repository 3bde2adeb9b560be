#include "triage/messages/tables/tables.hpp"

namespace rdmatop::triage {
namespace {

constexpr std::string_view kSlurmJob = R"((JOB|STEP) {name:\d+}\S* ON \S+)";

// clang-format off
constexpr MessagePattern kLaunchersMessages[] = {
    {"srun: error: ", Role::Killed, "task ended",
     R"({host}: tasks? [\d,-]+: {value:Killed|Segmentation fault|Bus error|Out Of Memory})"},
    {"noticed that process rank ", Role::Killed, "task ended",
     R"(\d+ with PID \d+ on node {host} exited on signal \d+ \({value:Killed|Segmentation fault|Bus error})"},
    MessagePattern{") received by PID", Role::Killed, "task ended", "", NotRdma, R"(\({value:SIGKILL|SIGSEGV|SIGBUS})"}.strictly(),

    // How a run ended: Slurm. Its notice names the host of the batch script, and not one that failed.
    {" CANCELLED AT ", Role::TimeLimit, "time limit", R"(({year}-{month}-{day}T{clock})?.* TIME LIM)", NotRdma, kSlurmJob},
    {" CANCELLED AT ", Role::Preempted, "preempted", R"(({year}-{month}-{day}T{clock})?.* PREEMPT)", NotRdma, kSlurmJob},
    {" CANCELLED AT ", Role::Restart, "requeued", R"(({year}-{month}-{day}T{clock})?.* REQUEUE)", NotRdma, kSlurmJob},
    {" CANCELLED AT ", Role::NodeFailure, "node failure", R"(({year}-{month}-{day}T{clock})?.* NODE FAIL)", NotRdma,
     kSlurmJob},
    {" CANCELLED AT ", Role::Signalled, "cancelled", R"({year}-{month}-{day}T{clock})", NotRdma, kSlurmJob},
    {"Node failure on ", Role::NodeFailure, "node failure", R"({value:\w[\w.,\[\]-]*})"},
    {"srun: error: ", Role::Signalled, "told to stop", R"({host}: tasks? [\d,-]+: (Terminated|Interrupt))"},
    {"srun: error: ", Role::Exit, "task failed", R"({host}: tasks? [\d,-]+: (Exited with exit code {exit_code}|Aborted))"},
    // torchrun.
    {"failed (exitcode: ", Role::WorkerExit, "task failed", R"({exit_code}\))"},
    {"Root Cause (first observed failure):", Role::WorkerExit, "task failed",
     R"(.*\n.*\n.*time +: {year}-{month}-{day}_{clock}\n.*host +: {host}\n.*rank +: {rank}.*\n.*exitcode +: {exit_code})",
     NotRdma, "", 5},
    {" death signal, shutting down", Role::Signalled, "told to stop"},
    {"will restart worker group", Role::Restart, "restarted"},
    // mpirun.
    {"noticed that process rank ", Role::Signalled, "told to stop", R"(.* on signal \d+ \((Terminated|Interrupt))"},
    {"noticed that process rank ", Role::Exit, "task failed", R"(\d+ with PID \d+ on node {host} exited)"},
    {"exited with non-zero status, thus|has exited due to process rank", Role::Exit, "task failed"},
    {"user-provided time limit for job", Role::TimeLimit, "time limit"},
    {"Remote daemon: ", Role::NodeFailure, "MPI daemon lost", R"(\S+ on node {value:\w[\w.-]*})"},
    // Kubernetes, in what kubectl describe prints of a Job or a pod.
    {"was active longer than specified deadline", Role::TimeLimit, "time limit"},
    {"PreemptionByScheduler|Preempted by |EvictionByEvictionAPI|TerminationByKubelet|The node was low on resource",
     Role::Preempted, "preempted"},
    {"DeletionByTaintManager|DeletionByPodGC", Role::NodeFailure, "node failure"},
    {"BackoffLimitExceeded", Role::Exit, "task failed"},
    {"job-controller ", Role::Finished, "finished", " *Job completed"},
    // The program: torchrun, MLPerf, nccl-tests, Megatron, Lightning, Transformers, DeepSpeed, and plain scripts.
    {"worker group successfully finished|\"run_stop\"|Avg bus bandwidth|after training is done|`Trainer.fit` stopped|"
     "'train_runtime'|exits successfully", Role::Finished, "finished"},
    {"raining done|raining complete|raining finished|inished training|raining Complete|raining Finished|inished Training",
     Role::Finished, "finished", R"(d?( successfully)?([.!;,]|\s*$| in \d| at | after ))", NotRdma,
     R"((?i:epoch|stage|phase|warm.?up|round|fold)\W{0,2}\d*(/\d+)?\W{0,3}\w)"},
};
// clang-format on

}  // namespace

std::span<const MessagePattern> launchers_messages() { return kLaunchersMessages; }

}  // namespace rdmatop::triage
