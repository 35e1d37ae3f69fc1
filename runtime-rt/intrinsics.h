#pragma once

#include "runtime-rt/abi.h"

// The JADE_RUNTIME rows of intrinsics.def. Every argument and result is one word; a float is the bits of a double.

namespace jade::rt {

struct Channel;
struct Engine;
struct Lock;
struct SelectCase;
struct Timer;
union SocketAddress;

// NOLINTBEGIN(readability-identifier-naming): these are the names in object files
extern "C" {

Timer* jade_beginTimeLimit(Task* task, int64_t deadline);
uint64_t jade_endTimeLimit(Task* task, Timer* limit, Status status);
int64_t jade_addIdentities(Task* task, const HandlerIdentity* record, uint64_t* out, int64_t capacity, int64_t count);
uint64_t jade_newIdentity(Task* task);
void jade_askCompiler(Task* task, uint64_t questionType, const char* question, uint64_t answerType, char* answer);

uint64_t jade_narrowList(Task* task, List** list, int64_t from, int64_t to);
int64_t jade_listFootprint(Task* task, List* list);
int64_t jade_compareBytes(Task* task, const char* a, const char* b, int64_t count);
int64_t jade_findBytes(Task* task, const char* text, int64_t length, const char* wanted, int64_t count);
uint64_t jade_hashBytes(Task* task, const char* bytes, int64_t count, uint64_t seed);
uint64_t jade_hashSeed(Task* task);
uint64_t jade_rootKey(Task* task);
uint64_t jade_isRootKey(Task* task, uint64_t key);
uint64_t jade_seal(Task* task);

int64_t jade_stringprepClass(Task* task, uint64_t character);
int64_t jade_combiningClass(Task* task, uint64_t character);
int64_t jade_decomposition(Task* task, uint64_t character, int64_t index);
int64_t jade_composition(Task* task, uint64_t first, uint64_t second);

uint64_t jade_weakHandle(Task* task, Object* object);
Object* jade_weakUpgrade(Task* task, uint64_t handle);
Object* jade_findState(Task* task, int64_t key);
Object* jade_keepState(Task* task, int64_t key, Object* fresh);

uint64_t jade_sin(Task* task, uint64_t x);
uint64_t jade_cos(Task* task, uint64_t x);
uint64_t jade_tan(Task* task, uint64_t x);
uint64_t jade_asin(Task* task, uint64_t x);
uint64_t jade_acos(Task* task, uint64_t x);
uint64_t jade_atan(Task* task, uint64_t x);
uint64_t jade_atan2(Task* task, uint64_t y, uint64_t x);
uint64_t jade_exp(Task* task, uint64_t x);
uint64_t jade_ln(Task* task, uint64_t x);
uint64_t jade_log2(Task* task, uint64_t x);
uint64_t jade_log10(Task* task, uint64_t x);
uint64_t jade_pow(Task* task, uint64_t x, uint64_t y);
uint64_t jade_hypot(Task* task, uint64_t x, uint64_t y);
uint64_t jade_tanh(Task* task, uint64_t x);

int64_t jade_formatShortest(Task* task, uint64_t bits, uint64_t isSingle, char* out);
int64_t jade_formatFloat(Task* task, uint64_t bits, int64_t digits, char* out, int64_t capacity, uint64_t style);
uint64_t jade_parseFloat(Task* task, const char* text, int64_t length, double* value);
uint64_t jade_isLetter(Task* task, uint64_t character);
uint64_t jade_casingOf(Task* task, uint64_t character);
uint64_t jade_upperCase(Task* task, uint64_t character);
uint64_t jade_lowerCase(Task* task, uint64_t character);

int64_t jade_writeOutput(Task* task, const char* bytes, int64_t count);
int64_t jade_writeError(Task* task, const char* bytes, int64_t count);
int64_t jade_readInputLine(Task* task, char* out, int64_t capacity);
void jade_exitProcess(Task* task, int64_t status);
int64_t jade_readInputBytes(Task* task, char* out, int64_t capacity);
int64_t jade_argumentCount(Task* task);
const char* jade_argument(Task* task, int64_t index);
const char* jade_environmentValue(Task* task, const char* name);
int64_t jade_terminatedLength(Task* task, const char* text);

Task* jade_startTask(Task* task, Engine* engine, Code code, Object* argument);
int64_t jade_awaitTask(Task* task, Task* other, uint64_t isAsking, uint64_t noticesCancellation);
uint64_t jade_isTaskDone(Task* task, Task* other);
int64_t jade_trapMessage(Task* task, Task* other, char* out, int64_t capacity);
int64_t jade_trapPosition(Task* task, Task* other, char* out, int64_t capacity);
Task* jade_currentTask(Task* task);
void jade_cancelTask(Task* task, Task* other);
void jade_releaseTask(Task* task, Task* other);
int64_t jade_yieldTask(Task* task);
uint64_t jade_isUnwinding(Task* task);
Engine* jade_newEngine(Task* task, Engine* parent, int64_t taskLimit, int64_t parallelism, int64_t weight,
                       int64_t reductionLimit, uint64_t isCeiling);
void jade_pauseEngine(Task* task, Engine* engine, uint64_t isPaused);
void jade_releaseEngine(Task* task, Engine* engine);
void jade_cancelEngine(Task* task, Engine* engine);
int64_t jade_awaitEngine(Task* task, Engine* engine, int64_t deadline);
uint64_t jade_isTaskAskedAbout(Task* task, Task* other);

int64_t jade_limitCancellation(Task* task, int64_t points);
void jade_restoreCancellation(Task* task, int64_t points);
int64_t jade_checkCancellation(Task* task);
int64_t jade_beginOperation(Task* task);
int64_t jade_checkCutShort(Task* task);

Channel* jade_newChannel(Task* task, int64_t capacity, int64_t itemSize);
int64_t jade_send(Task* task, Channel* channel, char* item);
int64_t jade_receive(Task* task, Channel* channel, char* item);
int64_t jade_select(Task* task, const SelectCase* cases, int64_t count, int64_t deadline);
void jade_closeChannel(Task* task, Channel* channel);
int64_t jade_channelLength(Task* task, Channel* channel);
void jade_freeChannel(Task* task, Channel* channel);
Lock* jade_newLock(Task* task);
int64_t jade_acquireLock(Task* task, Lock* lock);
void jade_releaseLock(Task* task, Lock* lock, Status status);
void jade_freeLock(Task* task, Lock* lock);
int64_t jade_acquireAndCureLock(Task* task, Lock* lock);
uint64_t jade_isLockPoisoned(Task* task, Lock* lock);
int64_t jade_poisonedLocksInUse(Task* task);
void jade_noteGuardedValue(Task* task, uint64_t isUnchanged);
void jade_countLentVariables(Task* task, int64_t change);
uint64_t jade_atomicLoad(Task* task, uint64_t* slot);
uint64_t jade_atomicSwap(Task* task, uint64_t* slot, uint64_t value);
uint64_t jade_atomicCompareAndSet(Task* task, uint64_t* slot, uint64_t old, uint64_t value);

int64_t jade_monotonicTime(Task* task);
int64_t jade_calendarTime(Task* task);
int64_t jade_sleepUntil(Task* task, int64_t deadline);
int64_t jade_secureRandom(Task* task, char* out, int64_t count);

const char* jade_errorText(Task* task, int64_t error);
int64_t jade_readFrom(Task* task, int64_t handle, char* out, int64_t capacity, int64_t deadline);
int64_t jade_writeTo(Task* task, int64_t handle, const char* bytes, int64_t count, int64_t deadline);
int64_t jade_closeHandle(Task* task, int64_t handle);
uint64_t jade_mayUseHandle(Task* task, int64_t handle);
void jade_giveHandle(Task* task, int64_t handle, Context* context);
int64_t jade_duplicateHandle(Task* task, int64_t handle, uint64_t lease);
void jade_revokeLease(Task* task, uint64_t lease);

int64_t jade_openPath(Task* task, int64_t folder, const char* path, int64_t flags, int64_t permissions);
int64_t jade_pathStatus(Task* task, int64_t folder, const char* path, uint64_t followsLink, int64_t* out);
int64_t jade_makeFolder(Task* task, int64_t folder, const char* path);
int64_t jade_removePath(Task* task, int64_t folder, const char* path, uint64_t isFolder);
int64_t jade_renamePath(Task* task, int64_t folder, const char* from, const char* to);
int64_t jade_readLink(Task* task, int64_t folder, const char* path, char* out, int64_t capacity);
int64_t jade_listFolder(Task* task, int64_t handle, char* out, int64_t capacity);
int64_t jade_seekFile(Task* task, int64_t handle, int64_t offset, int64_t from);
int64_t jade_syncFile(Task* task, int64_t handle);
int64_t jade_setPermissions(Task* task, int64_t handle, int64_t permissions);
int64_t jade_copyAttributes(Task* task, int64_t folder, const char* path, int64_t handle);
int64_t jade_workingFolder(Task* task, char* out, int64_t capacity);

uint64_t jade_parseAddress(Task* task, const char* host, int64_t port, SocketAddress* out);
int64_t jade_unixAddress(Task* task, const char* path, SocketAddress* out);
int64_t jade_addressText(Task* task, const SocketAddress* address, char* out);
int64_t jade_openSocket(Task* task, const SocketAddress* address, int64_t role, int64_t deadline);
int64_t jade_acceptStream(Task* task, int64_t handle, int64_t deadline);
int64_t jade_socketAddress(Task* task, int64_t handle, uint64_t ofPeer, SocketAddress* out);
int64_t jade_endWriting(Task* task, int64_t handle);
int64_t jade_awaitHangUp(Task* task, int64_t handle, int64_t deadline);
int64_t jade_awaitInput(Task* task, int64_t handle, int64_t deadline);
int64_t jade_sendDatagram(Task* task, int64_t handle, const char* bytes, int64_t count, const SocketAddress* to,
                          int64_t deadline);
int64_t jade_receiveDatagram(Task* task, int64_t handle, char* out, int64_t capacity, SocketAddress* from,
                             int64_t deadline);

int64_t jade_startProcess(Task* task, char* words, int64_t arguments, int64_t variables, uint64_t inherits,
                          int64_t* streams);
int64_t jade_awaitProcess(Task* task, int64_t handle, int64_t deadline);
int64_t jade_signalProcess(Task* task, int64_t handle, int64_t signal);
int64_t jade_processId(Task* task, int64_t handle);
int64_t jade_watchSignals(Task* task, uint64_t signals);
void jade_endProcessAfterSignals(Task* task, int64_t count);

Region* jade_openRegion(Task* task, int64_t allocation, int64_t budget, int64_t cellBytes, uint64_t isReserved,
                        uint64_t isWiped);
void jade_closeRegion(Task* task, Region* region);
Region* jade_enclosingRegion(Task* task, int64_t levels);
void jade_switchRegion(Task* task, Region* region);
void jade_regionUsage(Task* task, const Region* region, int64_t* out);
uint64_t jade_relocateValue(Task* task, Region* region, Code relocator, void* value);
void jade_relocatePointer(Task* task, Object** pointer);
void jade_relocateText(Task* task, Text* text);

Context* jade_newContext(Task* task, uint64_t isDerived, int64_t maxMemory, int64_t reification);
Context* jade_switchContext(Task* task, Context* context);
void jade_endContext(Task* task, Context* context);
void jade_releaseContext(Task* task, Context* context);
void jade_restrictContext(Task* task, Context* context, int64_t restrictions);
int64_t jade_contextRestrictions(Task* task);
int64_t jade_contextUsage(Task* task, Context* context);
int64_t jade_reification(Task* task);
Context* jade_currentContext(Task* task);
Context* jade_newHost(Task* task, uint64_t keepsResources);
Context* jade_newUnmeteredHost(Task* task);
Context* jade_beginVisit(Task* task, Context* host);
void jade_endVisit(Task* task, Context* visit);
void jade_isolateContext(Task* task, Context* context, int64_t grace);
int64_t jade_isolatedBudget(Task* task);
Context* jade_newBridgeHost(Task* task);
uint64_t jade_regionAfterVisit(Task* task, Context* host);
void jade_dropFor(Task* task, Context* context, Object** values);
uint64_t jade_libraryHook(Task* task, int64_t which);

uint64_t jade_callC(Task* task, Adapter adapter, char* frame, int64_t size);
uint64_t jade_callBlockingC(Task* task, Adapter adapter, char* frame, int64_t size);
int64_t jade_errorOfC(Task* task);
}
// NOLINTEND(readability-identifier-naming)

} // namespace jade::rt
